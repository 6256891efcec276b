package trade.domain;

import java.util.List;

/** What the account page shows. */
public final class Statement {
    private final Account account;
    private final Profile profile;
    private final List<Order> orders;

    public Statement(Account account, Profile profile, List<Order> orders) {
        this.account = account;
        this.profile = profile;
        this.orders = orders;
    }

    public Account getAccount() {
        return account;
    }

    public Profile getProfile() {
        return profile;
    }

    public List<Order> getOrders() {
        return orders;
    }
}
