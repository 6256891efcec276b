package trade.domain;

import java.math.BigDecimal;

/** A customer's cash and activity. */
public final class Account {
    private final int id;
    private final BigDecimal balance;
    private final long logins;
    private final long orders;

    public Account(int id, BigDecimal balance, long logins, long orders) {
        this.id = id;
        this.balance = balance;
        this.logins = logins;
        this.orders = orders;
    }

    public int getId() {
        return id;
    }

    public BigDecimal getBalance() {
        return balance;
    }

    public long getLogins() {
        return logins;
    }

    public long getOrders() {
        return orders;
    }
}
