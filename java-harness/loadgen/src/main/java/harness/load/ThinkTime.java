package harness.load;

import java.time.Duration;
import java.util.SplittableRandom;

/** A closed loop: each user thinks for an exponential time before each request. */
final class ThinkTime implements Pacing {
    private final long meanNanos;

    ThinkTime(Duration mean) {
        meanNanos = mean.toNanos();
    }

    @Override
    public long nextDue(long now, SplittableRandom random) {
        return now + Pacing.exponential(meanNanos, random);
    }

    @Override
    public boolean countsLateness() {
        return false;
    }
}
