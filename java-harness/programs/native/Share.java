/**
 * Spends 30% of its CPU time in native code, by the thread's own clock. It also sleeps there, and does
 * its Java part under reflection and in an upcall, none of which may pass for native time.
 */
public final class Share {
    private static final long NATIVE_NANOS = 1_500_000;
    private static final long JAVA_NANOS = 3_500_000;
    private static long deadline;
    static long sink = 1;

    private Share() {}

    public static void main(String[] arguments) throws Exception {
        Library.load();
        long start = cpuTime();
        for (int round = 0; round < 200; round++) {
            long before = cpuTime();
            sleep(500_000);
            burn(NATIVE_NANOS - (cpuTime() - before));
            deadline = start + (round + 1) * (NATIVE_NANOS + JAVA_NANOS);
            if (round % 2 == 0) {
                callCompute();
            } else {
                Share.class.getDeclaredMethod("compute").invoke(null);
            }
        }
    }

    static void compute() {
        while (cpuTime() < deadline) {
            for (int step = 0; step < 300_000; step++) {
                sink = sink * 6364136223846793005L + (sink >>> 29);
            }
        }
    }

    static native long cpuTime();

    static native void burn(long nanos);

    static native void sleep(long nanos);

    static native void callCompute();
}
