package trade.domain;

import java.util.List;

/** What the home page shows of an account. */
public final class Overview {
    private final Account account;
    private final List<Holding> holdings;

    public Overview(Account account, List<Holding> holdings) {
        this.account = account;
        this.holdings = holdings;
    }

    public Account getAccount() {
        return account;
    }

    public List<Holding> getHoldings() {
        return holdings;
    }
}
