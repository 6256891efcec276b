package trade.domain;

import java.math.BigDecimal;
import java.math.RoundingMode;

/** A stock's present price. */
public final class Quote {
    private final String symbol;
    private final String company;
    private final BigDecimal open;
    private final BigDecimal price;
    private final long volume;

    public Quote(String symbol, String company, BigDecimal open, BigDecimal price, long volume) {
        this.symbol = symbol;
        this.company = company;
        this.open = open;
        this.price = price;
        this.volume = volume;
    }

    public String getSymbol() {
        return symbol;
    }

    public String getCompany() {
        return company;
    }

    public BigDecimal getOpen() {
        return open;
    }

    public BigDecimal getPrice() {
        return price;
    }

    public long getVolume() {
        return volume;
    }

    public BigDecimal changePercent() {
        return price.subtract(open).movePointRight(2).divide(open, 2, RoundingMode.HALF_EVEN);
    }

    /** The quote after a trade, which moves the price a cent up or down but never a tenth away from the open. */
    public Quote afterTrade(long quantity, int cents) {
        BigDecimal band = open.movePointLeft(1).setScale(2, RoundingMode.DOWN);
        BigDecimal moved = price.add(BigDecimal.valueOf(cents, 2)).min(open.add(band)).max(open.subtract(band));
        return new Quote(symbol, company, open, moved, volume + quantity);
    }
}
