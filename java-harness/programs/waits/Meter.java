import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** The calling thread's own account of its time since this was made, in nanoseconds, from the kernel. */
final class Meter {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    /** Keeps the compiler from removing the computation. */
    private static volatile long sink;

    private long wall;
    private long cpu;
    private long queued;

    /** Reads the three clocks as of one moment: again, if the thread lost its processor between them. */
    Meter() {
        do {
            queued = queuedSoFar();
            cpu = THREADS.getCurrentThreadCpuTime();
            wall = System.nanoTime();
        } while (queued != queuedSoFar());
    }

    static long cpuSoFar() {
        return THREADS.getCurrentThreadCpuTime();
    }

    long cpu() {
        return cpuSoFar() - cpu;
    }

    long queued() {
        return queuedSoFar() - queued;
    }

    /** Neither on a CPU nor waiting for one. */
    long blocked() {
        Meter now = new Meter();
        return (now.wall - wall) - (now.cpu - cpu) - (now.queued - queued);
    }

    private static long queuedSoFar() {
        try (RandomAccessFile file = new RandomAccessFile("/proc/thread-self/schedstat", "r")) {
            byte[] line = new byte[100];
            return Long.parseLong(new String(line, 0, file.read(line), "US-ASCII").split(" ")[1]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Some milliseconds of arithmetic. */
    static void compute() {
        long hash = sink;
        for (int i = 0; i < 5_000_000; i++) {
            hash = (hash ^ hash >>> 7) * 31 + i;
        }
        sink = hash;
    }
}
