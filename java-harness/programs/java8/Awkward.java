import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToLongFunction;

/** Work that makes a stack sampler's life hard. It goes on until stdin closes, and exits with 3. */
public final class Awkward {
    private static volatile long sink;
    private static volatile long earlyNanos;
    private static volatile long allNanos;

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "unloading":
                start(Awkward::loadAndDrop);
                break;
            case "deep":
                for (int i = 0; i < 2000; i++) {
                    start(Awkward::idle);
                }
                start(() -> descend(40_000));
                break;
            case "counted":
                start(Awkward::countAgainAndAgain);
                break;
            case "leaves":
                start(Awkward::callLeaves);
                break;
            case "interface":
                start(Awkward::callInterface);
                break;
            case "inlined":
                start(Awkward::callInlined);
                break;
            case "arithmetic":
                start(Awkward::callArithmetic);
                break;
            case "queue":
                for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors(); i++) {
                    start(Awkward::serveAndRest);
                }
                break;
            default:
                start(Awkward::keepTime);
        }
        while (System.in.read() >= 0) {}
        if (allNanos > 0) {
            System.out.println("early " + (double) earlyNanos / allNanos);
        }
        System.exit(3);
    }

    private static Thread start(Callable<?> work) {
        Thread thread = new Thread(null, new FutureTask<>(work), "awkward", 16 << 20);
        thread.start();
        return thread;
    }

    /** Each class is run once, by a thread that then ends. */
    private static Void loadAndDrop() throws Exception {
        byte[] bytes;
        try (InputStream in = Awkward.class.getResourceAsStream("Awkward$Guest.class")) {
            bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
        }
        while (true) {
            start(new Loader(bytes).guest()).join();
        }
    }

    private static Void idle() {
        while (true) {
            LockSupport.park();
        }
    }

    private static long descend(int depth) {
        while (depth == 0) {
            sink++;
        }
        return descend(depth - 1) + 1;
    }

    private static Void countAgainAndAgain() {
        while (true) {
            for (int i = 0; i < 20_000; i++) {
                sink += count(100);
            }
            sink += count(400_000_000);
        }
    }

    /** With the serial collector, C2 leaves no safepoint poll in this loop. */
    private static long count(int rounds) {
        long mixed = sink;
        for (int i = 0; i < rounds; i++) {
            mixed = mixed * 31 ^ i;
        }
        return mixed;
    }

    /** Three quarters of the time are in the first call. Once compiled, neither method has a poll before its return. */
    private static Void callLeaves() {
        while (true) {
            sink += count(30_000);
            sink += Leaf.ONLY.mix(10_000);
        }
    }

    private static Void callInterface() {
        IntToLongFunction function = Leaf.ONLY::sum;
        while (true) {
            sink += function.applyAsLong(10_000);
        }
    }

    /** The only poll is that of this loop, and three quarters of the time are in the first call. */
    private static Void callInlined() {
        while (true) {
            sink += Leaf.ONLY.sumAgain(3_000);
            sink += Leaf.ONLY.sum(1_000);
        }
    }

    private static Void callArithmetic() {
        while (true) {
            sink += arithmetic();
        }
    }

    /** Nothing in its callees can fail, so the compiled code does not name them. {@code Leaf.sum} has a quarter. */
    private static long arithmetic() {
        long total = 0;
        for (int i = 0; i < 10; i++) {
            total += heavy.sum(total) + Leaf.sum(total, 31);
        }
        return total;
    }

    private static Series heavy = new Heavy();

    private interface Series {
        long sum(long seed);
    }

    private static final class Heavy implements Series {
        @Override
        public long sum(long seed) {
            for (int i = 0; i < 3_000; i++) {
                seed = seed * 31 ^ i;
            }
            return seed;
        }
    }

    private static final class Leaf {
        static final Leaf ONLY = new Leaf();

        private int[] terms = new int[10_000];

        static long sum(long seed, int factor) {
            for (int i = 0; i < 1_000; i++) {
                seed = seed * factor ^ i;
            }
            return seed;
        }

        long sum(int count) {
            long mixed = sink;
            for (int i = 0; i < count; i++) {
                mixed = mixed * 31 ^ terms[i];
            }
            return mixed;
        }

        long sumAgain(int count) {
            long mixed = sink;
            for (int i = 0; i < count; i++) {
                mixed = mixed * 31 ^ terms[i];
            }
            return mixed;
        }

        long mix(int rounds) {
            long mixed = sink;
            for (int i = 0; i < rounds; i++) {
                mixed = mixed * 31 ^ i;
            }
            return mixed;
        }
    }

    private static Void serveAndRest() {
        while (true) {
            serve();
            LockSupport.parkNanos(ThreadLocalRandom.current().nextInt(10_000_000));
        }
    }

    /** It outlasts a time slice, so a queued thread is seldom in the first call, which has a third. */
    private static void serve() {
        begin();
        use(2_000_000);
    }

    private static void begin() {
        use(1_000_000);
    }

    private static void use(long cpuNanos) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + cpuNanos;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (long i = 0; i < 2_000; i++) {
                sink++;
            }
        }
    }

    /** In step with the default interval: the first half of every 10 ms is early. */
    private static Void keepTime() {
        while (true) {
            long began = System.nanoTime();
            early();
            long middle = System.nanoTime();
            late();
            earlyNanos += middle - began;
            allNanos += System.nanoTime() - began;
        }
    }

    private static void early() {
        parkUntil(5_000_000);
    }

    private static void late() {
        parkUntil(0);
    }

    private static void parkUntil(long phase) {
        LockSupport.parkNanos(Math.floorMod(phase - System.nanoTime(), 10_000_000L));
    }

    private static final class Loader extends ClassLoader {
        private final Class<?> guest;

        Loader(byte[] bytes) {
            super(null);
            guest = defineClass(null, bytes, 0, bytes.length);
        }

        Callable<?> guest() throws ReflectiveOperationException {
            return (Callable<?>) guest.getConstructor().newInstance();
        }
    }

    public static final class Guest implements Callable<Long> {
        public Guest() {}

        @Override
        public Long call() {
            long end = System.nanoTime() + 15_000_000;
            while (System.nanoTime() < end) {}
            return end;
        }
    }
}
