package sample.servlets;

import jakarta.servlet.http.HttpServletRequest;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.TimeUnit;

/** A known amount of CPU time, then of sleep: the milliseconds in the parameters {@code cpu} and {@code sleep}. */
record Work(int cpuMillis, int sleepMillis) {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final int ROUNDS_BETWEEN_READINGS = 50_000;

    /** Keeps the compiler from removing the computation. */
    private static volatile long sink;

    static Work of(HttpServletRequest request) {
        return new Work(millis(request, "cpu"), millis(request, "sleep"));
    }

    private static int millis(HttpServletRequest request, String name) {
        String value = request.getParameter(name);
        return value == null ? 0 : Integer.parseInt(value);
    }

    String perform() {
        compute();
        pause();
        return "worked";
    }

    private void compute() {
        long end = THREADS.getCurrentThreadCpuTime() + TimeUnit.MILLISECONDS.toNanos(cpuMillis);
        while (THREADS.getCurrentThreadCpuTime() < end) {
            long hash = sink;
            for (int i = 0; i < ROUNDS_BETWEEN_READINGS; i++) {
                hash = (hash ^ hash >>> 7) * 31 + i;
            }
            sink = hash;
        }
    }

    private void pause() {
        try {
            TimeUnit.MILLISECONDS.sleep(sleepMillis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
