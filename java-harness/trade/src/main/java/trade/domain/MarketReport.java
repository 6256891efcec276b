package trade.domain;

import java.math.BigDecimal;
import java.util.List;

/** The state of the whole market at one moment. */
public final class MarketReport {
    private final BigDecimal index;
    private final List<Quote> gainers;
    private final List<Quote> losers;
    private final long lookups;

    public MarketReport(BigDecimal index, List<Quote> gainers, List<Quote> losers, long lookups) {
        this.index = index;
        this.gainers = gainers;
        this.losers = losers;
        this.lookups = lookups;
    }

    public BigDecimal getIndex() {
        return index;
    }

    public List<Quote> getGainers() {
        return gainers;
    }

    public List<Quote> getLosers() {
        return losers;
    }

    public long getLookups() {
        return lookups;
    }
}
