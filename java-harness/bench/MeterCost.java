import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/**
 * Prints the CPU time, in nanoseconds, of the two readings of its allocated bytes that a request
 * takes. The bean calls the same native function as the agent does.
 */
public final class MeterCost {
    private static final int REQUESTS = 2_000_000;

    private MeterCost() {}

    public static void main(String[] args) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        double least = Double.MAX_VALUE;
        for (int round = 0; round < 5; round++) {
            long start = threads.getCurrentThreadCpuTime();
            for (int reading = 0; reading < 2 * REQUESTS; reading++) {
                threads.getCurrentThreadAllocatedBytes();
            }
            least = Math.min(least, (threads.getCurrentThreadCpuTime() - start) / (double) REQUESTS);
        }
        System.out.println(least);
    }
}
