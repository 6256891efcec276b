package harness.load;

import java.util.SplittableRandom;

/** When a user's next request is due. Times are nanoseconds since the start of the run. */
interface Pacing {
    long nextDue(long now, SplittableRandom random);

    /** Whether a request that is sent late has been waiting since it was due, as in an open system. */
    boolean countsLateness();

    static long exponential(double mean, SplittableRandom random) {
        return Math.round(-mean * Math.log(1 - random.nextDouble()));
    }
}
