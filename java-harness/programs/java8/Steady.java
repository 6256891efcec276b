import java.io.IOException;

/**
 * Serves requests until its input ends, and prints "served N" ten times a second and at its end.
 * Each request makes as many calls as the argument says. After the first 500 it prints "warm".
 */
public final class Steady {
    private static final long REPORT_NANOS = 100_000_000;
    private static volatile boolean isOver;
    private static volatile long sink;

    private Steady() {}

    public static void main(String[] arguments) throws InterruptedException {
        int calls = Integer.parseInt(arguments[0]);
        new Thread(Steady::awaitEndOfInput).start();
        long served = 0;
        long reported = System.nanoTime();
        while (!isOver) {
            request(calls);
            if (++served == 500) {
                System.out.println("warm");
            }
            Thread.sleep(1);
            if (System.nanoTime() - reported > REPORT_NANOS) {
                reported = System.nanoTime();
                System.out.println("served " + served);
            }
        }
        System.out.println("total " + served);
    }

    private static void awaitEndOfInput() {
        try {
            while (System.in.read() >= 0) {
                sink++;
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        } finally {
            isOver = true;
        }
    }

    static void request(int calls) {
        for (int call = 0; call < calls; call++) {
            step(call);
        }
    }

    static void step(int call) {
        sink += call;
    }
}
