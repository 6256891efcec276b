import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Requests that fault 200 pages at a time: in a call that throws, recursively, and on another thread. */
public final class Faults {
    private static Pages pages;
    private static ExecutorService pool;

    public static void main(String[] args) throws Exception {
        pages = new Pages(200);
        pool = Executors.newSingleThreadExecutor();
        work();
        for (int turn = 0; turn < 10; turn++) {
            request();
            nap();
        }
        pool.shutdown();
        System.out.println("done");
    }

    static void request() throws Exception {
        work();
    }

    static void work() throws Exception {
        try {
            fail();
        } catch (IOException expected) {
            descend(2);
        }
        pool.submit(pages::fault).get();
    }

    static void fail() throws IOException {
        pages.fault();
        throw new IOException();
    }

    static void descend(int levels) {
        pages.fault();
        if (levels > 1) {
            descend(levels - 1);
        }
    }

    static void nap() throws InterruptedException {
        for (int i = 0; i < 5; i++) {
            Thread.sleep(2);
        }
    }
}
