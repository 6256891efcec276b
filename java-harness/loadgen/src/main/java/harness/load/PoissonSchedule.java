package harness.load;

import java.util.SplittableRandom;

/**
 * An open system: one sequence of arrivals, fixed by the seed, from which each free user takes the next.
 *
 * <p>The sequence never looks at the clock. A slow server therefore cannot thin out its own load, and the time that
 * an arrival spends waiting for a free user is part of its response time.
 */
final class PoissonSchedule implements Pacing {
    private final double meanGapNanos;
    private final SplittableRandom gaps;
    private long last;

    PoissonSchedule(double perSecond, SplittableRandom gaps) {
        this.meanGapNanos = 1e9 / perSecond;
        this.gaps = gaps;
    }

    @Override
    public synchronized long nextDue(long now, SplittableRandom random) {
        last += Pacing.exponential(meanGapNanos, gaps);
        return last;
    }

    @Override
    public boolean countsLateness() {
        return true;
    }
}
