package trade.service;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import trade.domain.MarketReport;
import trade.domain.Quote;

/** The market as the home page shows it. All requests share one, under its monitor. */
public final class MarketSummary {
    private static final int MOVERS = 5;
    private static final long STALL_MILLIS = 300;

    private final Map<String, Quote> latest = new TreeMap<>();
    private final long stallAt;
    private long reports;
    private long lookups;
    /** Worst change first; null when a trade has made it stale. */
    private List<Quote> ranking;

    /** The report numbered {@code stallAt}, counting from 1, sleeps while it holds the monitor. 0 means none. */
    public MarketSummary(List<Quote> quotes, long stallAt) {
        for (Quote quote : quotes) {
            latest.put(quote.getSymbol(), quote);
        }
        this.stallAt = stallAt;
    }

    public synchronized MarketReport report() {
        if (++reports == stallAt) {
            awaitExchangeFeed();
        }
        if (ranking == null) {
            ranking = rank();
        }
        List<Quote> gainers = new ArrayList<>(ranking.subList(ranking.size() - MOVERS, ranking.size()));
        Collections.reverse(gainers);
        return new MarketReport(index(), gainers, ranking.subList(0, MOVERS), lookups);
    }

    synchronized void recordTrade(Quote quote) {
        // Two trades may get here in another order than they committed in. The volume tells which was later.
        latest.merge(quote.getSymbol(), quote, (old, fresh) -> fresh.getVolume() > old.getVolume() ? fresh : old);
        ranking = null;
    }

    synchronized void recordLookup() {
        lookups++;
    }

    private List<Quote> rank() {
        List<Quote> quotes = new ArrayList<>(latest.values());
        quotes.sort(Comparator.comparing(Quote::changePercent));
        return quotes;
    }

    private BigDecimal index() {
        BigDecimal sum = BigDecimal.ZERO;
        for (Quote quote : latest.values()) {
            sum = sum.add(quote.getPrice());
        }
        return sum;
    }

    private void awaitExchangeFeed() {
        try {
            Thread.sleep(STALL_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
