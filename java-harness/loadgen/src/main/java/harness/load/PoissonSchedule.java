package harness.load;

import java.util.SplittableRandom;

/**
 * An open system: one sequence of arrivals, fixed by the seed, from which each free user takes the next.
 *
 * <p>The sequence never looks at the clock. A slow server therefore cannot thin out its own load, and the time that
 * an arrival spends waiting for a free user is part of its response time.
 */
final class PoissonSchedule implements Pacing {
    private final double[] rates;
    private final long warmUpNanos;
    private final long stepNanos;
    private final SplittableRandom gaps;
    private long last;

    /** Each rate lasts for one step. The first one also has the warm-up, and the last one lasts for good. */
    PoissonSchedule(double[] rates, long warmUpNanos, long stepNanos, SplittableRandom gaps) {
        this.rates = rates;
        this.warmUpNanos = warmUpNanos;
        this.stepNanos = stepNanos;
        this.gaps = gaps;
    }

    @Override
    public synchronized long nextDue(long now, SplittableRandom random) {
        double perSecond = rates[(int) Math.min(Math.max(0, last - warmUpNanos) / stepNanos, rates.length - 1)];
        last += Pacing.exponential(1e9 / perSecond, gaps);
        return last;
    }

    @Override
    public boolean countsLateness() {
        return true;
    }
}
