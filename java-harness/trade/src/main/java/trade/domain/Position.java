package trade.domain;

import java.math.BigDecimal;

/** A holding at today's price. */
public final class Position {
    private final Holding holding;
    private final Quote quote;

    public Position(Holding holding, Quote quote) {
        this.holding = holding;
        this.quote = quote;
    }

    public Holding getHolding() {
        return holding;
    }

    public Quote getQuote() {
        return quote;
    }

    public BigDecimal value() {
        return quote.getPrice().multiply(BigDecimal.valueOf(holding.getQuantity()));
    }

    public BigDecimal gain() {
        return value().subtract(holding.getPaid().multiply(BigDecimal.valueOf(holding.getQuantity())));
    }
}
