package harness.launch;

import java.io.IOException;
import java.time.Duration;

/** Ends this process when whoever started it is gone, or when it has lived long enough. */
final class Watchdog {
    private static final long POLL_MILLIS = 250;
    private static final long SHUTDOWN_GRACE_MILLIS = 20_000;
    private static final int LIFETIME_EXCEEDED = 3;

    private Watchdog() {}

    static void start(Options options) throws IOException {
        Duration lifetime = options.time("--lifetime", Duration.ofMinutes(30));
        int owner = options.positive("--owner", ProcessStat.of(ProcessStat.ownPid()).parent());
        if (options.flag("--exit-on-eof")) {
            daemon("harness-stdin", Watchdog::exitAtEndOfInput);
        }
        daemon("harness-watchdog", () -> watch(owner, lifetime));
    }

    private static void watch(int owner, Duration lifetime) {
        long born = System.nanoTime();
        // The first process of a container has parent 0, which cannot be watched.
        while (owner == 0 || ProcessStat.isAlive(owner)) {
            if (System.nanoTime() - born > lifetime.toNanos()) {
                System.err.println("stopping after " + lifetime.getSeconds() + "s: raise --lifetime to run longer");
                exit(LIFETIME_EXCEEDED);
            }
            pause(POLL_MILLIS);
        }
        exit(0);
    }

    private static void exitAtEndOfInput() {
        try {
            while (System.in.read() >= 0) {
                // Only the end of the input means anything.
            }
        } catch (IOException e) {
            System.err.println("stopping, because standard input failed: " + e);
        }
        exit(0);
    }

    /** Exits in the ordinary way, so that an agent can flush, but does not wait for ever on a shutdown hook. */
    private static void exit(int code) {
        daemon("harness-halt", () -> {
            pause(SHUTDOWN_GRACE_MILLIS);
            Runtime.getRuntime().halt(1);
        });
        System.exit(code);
    }

    private static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            // A container that interrupts every thread as it stops must not end the watch.
        }
    }

    private static void daemon(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }
}
