package trade.domain;

import java.math.BigDecimal;

/** Shares of one stock in an account, with the number of the order that last bought some. */
public final class Holding {
    private final String symbol;
    private final long quantity;
    private final BigDecimal paid;
    private final long lastOrder;

    public Holding(String symbol, long quantity, BigDecimal paid, long lastOrder) {
        this.symbol = symbol;
        this.quantity = quantity;
        this.paid = paid;
        this.lastOrder = lastOrder;
    }

    public String getSymbol() {
        return symbol;
    }

    public long getQuantity() {
        return quantity;
    }

    public BigDecimal getPaid() {
        return paid;
    }

    public long getLastOrder() {
        return lastOrder;
    }
}
