import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.Locale;

/**
 * Times calls of one small method, under whichever tracer the JVM was started with. It prints the
 * calling thread's CPU time for one call in nanoseconds, and how many calls it made in all.
 */
public final class CallCost {
    private static final int CALLS_PER_REQUEST = 10_000;
    private static final int REQUESTS_PER_ROUND = 10;
    private static final int WARM_UP_ROUNDS = 30;
    private static final int ROUNDS = 31;

    private static volatile long sink;

    private CallCost() {}

    public static void main(String[] arguments) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        double[] nanos = new double[WARM_UP_ROUNDS + ROUNDS];
        for (int round = 0; round < nanos.length; round++) {
            long before = threads.getCurrentThreadCpuTime();
            for (int request = 0; request < REQUESTS_PER_ROUND; request++) {
                sink = request(sink);
            }
            long spent = threads.getCurrentThreadCpuTime() - before;
            nanos[round] = (double) spent / REQUESTS_PER_ROUND / CALLS_PER_REQUEST;
        }
        Arrays.sort(nanos, WARM_UP_ROUNDS, nanos.length);
        long calls = (long) nanos.length * REQUESTS_PER_ROUND * CALLS_PER_REQUEST;
        System.out.printf(Locale.ROOT, "%.2f %d%n", nanos[WARM_UP_ROUNDS + ROUNDS / 2], calls);
    }

    static long request(long seed) {
        long value = seed;
        for (int call = 0; call < CALLS_PER_REQUEST; call++) {
            value = call(value);
        }
        return value;
    }

    static long call(long value) {
        return (value ^ value >>> 7) + 1;
    }
}
