import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Phaser;

/**
 * Times calls of one small method, under whichever tracer the JVM was started with, and prints one
 * line of JSON. Times are CPU time in nanoseconds for one call. Its settings are system properties.
 */
public final class CallCost {
    private static final int THREADS = Integer.getInteger("calls.threads", 1);
    private static final long WARM_UP_MILLIS = Long.getLong("calls.warmUp", 300);
    private static final long MEASURED_MILLIS = Long.getLong("calls.measure", 500);
    /** Measures calls in no request. The warm-up makes both kinds, so that the compiler keeps both paths. */
    private static final boolean OUTSIDE = Boolean.getBoolean("calls.outside");
    /** Waits for the end of its input before it exits, for a tracer that must be asked while it runs. */
    private static final boolean STAY = Boolean.getBoolean("calls.stay");

    private static final int CALLS_PER_REQUEST = 10_000;
    private static final ThreadMXBean THREAD_CLOCKS = ManagementFactory.getThreadMXBean();
    private static final ProcessCpu PROCESS = new ProcessCpu();

    /** The main thread and the callers meet here before and after each period of calls. */
    private static final Phaser PERIOD = new Phaser(THREADS + 1);

    private static volatile long deadline;

    private CallCost() {}

    public static void main(String[] arguments) throws InterruptedException, IOException {
        List<Caller> callers = new ArrayList<>();
        for (int thread = 0; thread < THREADS; thread++) {
            Caller caller = new Caller();
            callers.add(caller);
            caller.setUncaughtExceptionHandler((failed, error) -> {
                error.printStackTrace();
                System.exit(1);
            });
            caller.start();
        }
        long before = runPeriod(WARM_UP_MILLIS);
        long after = runPeriod(MEASURED_MILLIS);
        PERIOD.arrive();
        report(callers, after - before);
        while (STAY && System.in.read() >= 0) {
            continue;
        }
    }

    static long calls(long seed) {
        long value = seed;
        for (int call = 0; call < CALLS_PER_REQUEST; call++) {
            value = Traced.call(value);
        }
        return value;
    }

    /** Gives the process's CPU time after it. */
    private static long runPeriod(long millis) throws InterruptedException, IOException {
        deadline = System.nanoTime() + millis * 1_000_000;
        PERIOD.arriveAndAwaitAdvance();
        PERIOD.arriveAndAwaitAdvance();
        return PROCESS.whenIdle();
    }

    private static void report(List<Caller> callers, long processNanos) throws IOException {
        List<Round> rounds = new ArrayList<>();
        long requests = 0;
        long untimedNanos = 0;
        for (Caller caller : callers) {
            rounds.addAll(caller.rounds);
            requests += caller.requests;
            untimedNanos += caller.untimedNanos;
        }
        int count = rounds.size();
        rounds.sort(Comparator.comparingLong(round -> round.nanos));
        List<Round> fastest = rounds.subList(0, (count + 9) / 10);
        List<Round> slowest = rounds.subList(count - fastest.size(), count);
        System.out.printf(
                Locale.ROOT,
                "{\"calls\": %d, \"requests\": %d, \"peak_kb\": %s, \"process_ns\": %.3f,"
                        + " \"all\": %s, \"fastest\": %s, \"slowest\": %s}%n",
                requests * CALLS_PER_REQUEST,
                requests,
                peakKilobytes(),
                (double) (processNanos - untimedNanos) / count / CALLS_PER_REQUEST,
                describe(rounds),
                describe(fastest),
                describe(slowest));
    }

    private static String peakKilobytes() throws IOException {
        return Files.readAllLines(Paths.get("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .map(line -> line.replaceAll("\\D", ""))
                .findFirst()
                .orElseThrow(() -> new IOException("/proc/self/status has no VmHWM"));
    }

    private static String describe(List<Round> rounds) {
        double mean = rounds.stream().mapToLong(round -> round.nanos).sum() / (double) rounds.size();
        long gauge = rounds.stream().mapToLong(round -> round.gauge).sorted().toArray()[rounds.size() / 2];
        return String.format(Locale.ROOT, "{\"thread_ns\": %.3f, \"gauge_ns\": %d}", mean / CALLS_PER_REQUEST, gauge);
    }

    /** The CPU time of one request's calls, and the gauge's reading just after them. */
    private static final class Round {
        final long nanos;
        final long gauge;

        Round(long nanos, long gauge) {
            this.nanos = nanos;
            this.gauge = gauge;
        }
    }

    private static final class Caller extends Thread {
        private static final int GAUGE_STEPS = 2_000;

        final List<Round> rounds = new ArrayList<>();
        long requests;
        /** Its CPU time between the measured rounds, which is no tracer's. */
        long untimedNanos;

        private long value;

        @Override
        public void run() {
            period(true);
            rounds.clear();
            period(false);
            // Its CPU time can be read only while it lives.
            PERIOD.arriveAndAwaitAdvance();
        }

        private void period(boolean warmingUp) {
            PERIOD.arriveAndAwaitAdvance();
            long start = THREAD_CLOCKS.getCurrentThreadCpuTime();
            long timed = 0;
            do {
                timed += round(!OUTSIDE || warmingUp && rounds.size() % 2 == 0);
            } while (System.nanoTime() - deadline < 0);
            untimedNanos = THREAD_CLOCKS.getCurrentThreadCpuTime() - start - timed;
            PERIOD.arriveAndAwaitAdvance();
        }

        private long round(boolean inRequest) {
            long before = THREAD_CLOCKS.getCurrentThreadCpuTime();
            value = inRequest ? Traced.request(value) : calls(value);
            long nanos = THREAD_CLOCKS.getCurrentThreadCpuTime() - before;
            requests += inRequest ? 1 : 0;
            rounds.add(new Round(nanos, gauge()));
            return nanos;
        }

        /**
         * Times six independent chains of arithmetic, which keep all of a core's units busy. They
         * touch no memory and meet no probe, so they slow down only when the core itself does.
         */
        private long gauge() {
            long a = value, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5;
            long before = System.nanoTime();
            for (int step = 0; step < GAUGE_STEPS; step++) {
                a = (a ^ step) + 1;
                b = (b ^ step) + 3;
                c = (c ^ step) + 5;
                d = (d ^ step) + 7;
                e = (e ^ step) + 9;
                f = (f ^ step) + 11;
            }
            value = a + b + c + d + e + f;
            return System.nanoTime() - before;
        }
    }
}
