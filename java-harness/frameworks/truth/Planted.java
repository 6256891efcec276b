package truth;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The method whose CPU time is known. */
final class Planted {
    private static final long NANOS = 2_000_000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Map<String, Long> CARRIERS = new ConcurrentHashMap<>();
    private static volatile long sink;

    private Planted() {}

    /** Uses 2 ms of CPU time, and gives the exact amount. */
    static long burn(long clockOwner) {
        long began = THREADS.getThreadCpuTime(clockOwner);
        long used = 0;
        while (used < NANOS) {
            for (int i = 0; i < 2_000; i++) {
                sink += i;
            }
            used = THREADS.getThreadCpuTime(clockOwner) - began;
        }
        return used;
    }

    /** The id of this thread, or of its carrier: a virtual thread has no CPU clock, and its text names the carrier. */
    @SuppressWarnings("deprecation")
    static long clockOwner() {
        Thread thread = Thread.currentThread();
        if (THREADS.getThreadCpuTime(thread.getId()) >= 0) {
            return thread.getId();
        }
        String text = thread.toString();
        String carrier = text.substring(text.lastIndexOf('@') + 1);
        if (!CARRIERS.containsKey(carrier)) {
            Thread.getAllStackTraces().keySet().forEach(known -> CARRIERS.put(known.getName(), known.getId()));
            return clockOwner();
        }
        return CARRIERS.get(carrier);
    }
}
