import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

/** The ways that a transition can go, one for each first argument. */
public final class Ways {
    static final AtomicLong TOTAL = new AtomicLong();
    static final CountDownLatch SPUN = new CountDownLatch(1);

    private Ways() {}

    public static void main(String[] arguments) throws Exception {
        Library.load();
        switch (arguments[0]) {
            case "nest": nest(); break;
            case "threads": threads(); break;
            case "callers": callers(); break;
            case "overflow": overflow(); break;
            case "forever": forever(); break;
            case "virtual": virtual(); break;
            case "serve": serve(); break;
            default: throw new IllegalArgumentException(arguments[0]);
        }
        System.out.println(TOTAL);
    }

    static native int plusOne(int value);

    /** Calls {@link #up} with one less, and at 0 returns or throws. */
    static native int down(int depth, boolean fails);

    /** Calls {@link #fail}, and clears its exception. */
    static native boolean swallow();

    /** Starts threads in C. Each attaches, computes for 20 ms, and calls {@link #tick} that often. */
    static native void attach(int threads, int ticks);

    /** Computes for 50 ms, calls {@link #spun}, and sleeps for ever. */
    static native void neverReturn();

    /** Calls {@link #exit}. */
    static native void leave();

    static int up(int depth, boolean fails) {
        return down(depth, fails) + 1;
    }

    static void fail() {
        throw new IllegalStateException();
    }

    static void tick() {
        TOTAL.addAndGet(plusOne(0));
    }

    static void spun() {
        SPUN.countDown();
    }

    static void exit() {
        System.exit(0);
    }

    static void nest() {
        for (int round = 0; round < 10; round++) {
            try {
                TOTAL.addAndGet(down(2, round < 3));
            } catch (IllegalArgumentException e) {
                TOTAL.addAndGet(swallow() ? 100 : 0);
            }
        }
    }

    static void threads() throws InterruptedException {
        attach(3, 1000);
        for (int number = 0; number < 50; number++) {
            Thread thread = new Thread(Ways::tick, "short");
            thread.start();
            thread.join();
        }
    }

    static void callers() {
        for (int round = 0; round < 100_000; round++) {
            TOTAL.addAndGet(round % 4 == 0 ? seldom(round) : often(round));
        }
    }

    static int seldom(int value) {
        return plusOne(value);
    }

    static int often(int value) {
        return plusOne(value);
    }

    static void overflow() {
        for (int round = 0; round < 3; round++) {
            try {
                down(Integer.MAX_VALUE, false);
            } catch (StackOverflowError e) {
                TOTAL.addAndGet(plusOne(round));
            }
        }
    }

    static void forever() throws InterruptedException {
        new Thread(Ways::neverReturn).start();
        SPUN.await();
        leave();
    }

    /** Each thread may change its carrier between two natives, and sleeps once within one. */
    static void virtual() throws Exception {
        Runnable work = () -> {
            for (int round = 0; round < 5; round++) {
                request();
            }
        };
        List<Thread> threads = new ArrayList<>();
        for (int number = 0; number < 100; number++) {
            threads.add((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void request() {
        TOTAL.addAndGet(plusOne(1));
        nap();
        pinned();
    }

    /** Calls {@link #nap}. */
    static native void pinned();

    static void nap() {
        try {
            Thread.sleep(0, 100_000);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void serve() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/sum", exchange -> {
            TOTAL.addAndGet(down(1, false));
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        server.start();
        URI address = URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/sum");
        for (int request = 0; request < 5; request++) {
            try (InputStream answer = address.toURL().openStream()) {
                TOTAL.addAndGet(answer.read());
            }
        }
        server.stop(0);
    }
}
