/** As a phase, {@code nothing} spends far longer in its probes than {@code work} does in its loop. */
public final class Probed {
    private static volatile long sink;

    private Probed() {}

    public static void main(String[] args) {
        for (int round = 0; round < 300; round++) {
            for (int i = 0; i < 2000; i++) {
                nothing();
            }
            work();
        }
    }

    private static void nothing() {}

    private static void work() {
        for (long i = 0; i < 200_000; i++) {
            sink += i;
        }
    }
}
