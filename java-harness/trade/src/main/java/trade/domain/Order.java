package trade.domain;

import java.math.BigDecimal;

/** A completed purchase or sale. Orders are numbered within their account. */
public final class Order {
    private final long number;
    private final String side;
    private final String symbol;
    private final long quantity;
    private final BigDecimal price;

    public Order(long number, String side, String symbol, long quantity, BigDecimal price) {
        this.number = number;
        this.side = side;
        this.symbol = symbol;
        this.quantity = quantity;
        this.price = price;
    }

    public long getNumber() {
        return number;
    }

    public String getSide() {
        return side;
    }

    public String getSymbol() {
        return symbol;
    }

    public long getQuantity() {
        return quantity;
    }

    public BigDecimal getPrice() {
        return price;
    }

    public BigDecimal total() {
        return price.multiply(BigDecimal.valueOf(quantity));
    }
}
