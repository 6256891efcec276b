import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Serves requests of three kinds in turn, and prints how many of each. Its first argument is their
 * number, or "open" to go on until its input ends. Every hundredth turn has a slow request too.
 */
public final class Turns {
    private static final long SLOW_MILLIS = 300;
    private static volatile long sink;

    private Turns() {}

    public static void main(String[] arguments) throws Exception {
        AtomicBoolean isOver = new AtomicBoolean();
        long turns = arguments[0].equals("open") ? Long.MAX_VALUE : Long.parseLong(arguments[0]);
        boolean stalls = arguments.length > 1;
        if (turns == Long.MAX_VALUE) {
            new Thread(() -> awaitEndOfInput(isOver)).start();
        }
        ExecutorService pool = Executors.newSingleThreadExecutor();
        long turn = 0;
        while (turn < turns && !isOver.get()) {
            request(0, pool);
            request(1, pool);
            if (++turn % 100 == 0 && stalls) {
                request(2, pool);
            }
        }
        pool.shutdown();
        System.out.println(turn);
    }

    private static void awaitEndOfInput(AtomicBoolean isOver) {
        try {
            while (System.in.read() >= 0) {
                sink++;
            }
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        } finally {
            isOver.set(true);
        }
    }

    static void request(int kind, ExecutorService pool) throws Exception {
        if (kind == 0) {
            browse();
        } else if (kind == 1) {
            buy(pool);
        } else {
            stall();
        }
    }

    static void browse() {
        for (int call = 0; call < 500; call++) {
            tiny(call);
        }
    }

    /** Its two callees do the same work, one three times as much of it as the other. */
    static void buy(ExecutorService pool) throws Exception {
        light();
        heavy();
        pool.submit(Turns::ship).get();
    }

    static void tiny(int call) {
        sink = Math.max(call, 7);
    }

    static void light() {
        spin(1);
    }

    static void heavy() {
        spin(3);
    }

    static void ship() {
        spin(1);
    }

    static void stall() throws InterruptedException {
        Thread.sleep(SLOW_MILLIS);
    }

    private static void spin(int units) {
        long value = sink;
        for (int step = 0; step < units * 30_000; step++) {
            value = value * 31 + (value >>> 7);
        }
        sink = value;
    }
}
