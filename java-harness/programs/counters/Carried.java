import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Virtual threads that fault 100 pages share their carriers with ones that fault none. */
public final class Carried {
    private static Pages pages;

    public static void main(String[] args) throws Exception {
        pages = new Pages(50);
        ExecutorService threads =
                (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        pages.fault();
        Callable<Object> brief = Executors.callable(Carried::briefRequest);
        for (int turn = 0; turn < 100; turn++) {
            threads.invokeAll(Collections.nCopies(1_000, brief));
        }
        Descriptors.look();
        for (int turn = 0; turn < 100; turn++) {
            threads.submit(Carried::quietRequest);
            threads.submit(Carried::faultingRequest);
        }
        ((AutoCloseable) threads).close();
        Descriptors.report();
    }

    static void briefRequest() {}

    static Object quietRequest() throws InterruptedException {
        Thread.sleep(30);
        return null;
    }

    static Object faultingRequest() throws InterruptedException {
        pages.fault();
        Thread.sleep(5);
        pages.fault();
        return null;
    }
}
