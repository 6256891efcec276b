import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Requests that allocate known amounts, with more garbage between them. */
public final class Rations {
    static final int KIB = 1024;
    static volatile Object sink;

    private Rations() {}

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        Callable<Object> task = new Task();
        pool.submit(task).get();
        for (int i = 0; i < 500; i++) {
            serveNothing();
            serveSmall();
            serveLarge();
            serveElsewhere(pool, task);
            allocate(100);
        }
        pool.shutdown();
        // The application can still load the library that the agent has opened.
        long collections = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            collections += collector.getCollectionCount();
        }
        System.out.println("collections " + collections);
    }

    /** An array's header takes 16 bytes. */
    static void allocate(int kibibytes) {
        for (int i = 0; i < kibibytes; i++) {
            sink = new byte[KIB - 16];
        }
    }

    static void serveNothing() {
        sink = null;
    }

    static void serveSmall() {
        allocate(10);
    }

    static void serveLarge() {
        sink = new byte[KIB * KIB - 16];
    }

    static void serveElsewhere(ExecutorService pool, Callable<Object> task) throws Exception {
        allocate(30);
        pool.submit(task).get();
    }

    private static final class Task implements Callable<Object> {
        @Override
        public Object call() {
            allocate(70);
            return null;
        }
    }
}
