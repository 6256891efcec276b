import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Requests that run, or wait in every way, until stdin closes. Each line of stdin starts a group of
 * them. With the argument {@code virtual} they are on virtual threads.
 */
public final class Stalls {
    private static final Stalls MONITOR = new Stalls();
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final CountDownLatch HELD = new CountDownLatch(1);
    private static boolean isVirtual;
    private static volatile long sink;

    public static void main(String[] args) throws Exception {
        isVirtual = args.length > 0;
        start("cruncher", Stalls::crunch);
        start("idler", Stalls::sleep);
        start("turns", Stalls::takeTurns);
        System.out.println("ready");
        Scanner lines = new Scanner(System.in, "UTF-8");
        while (lines.hasNextLine()) {
            if (lines.nextLine().equals("crowd")) {
                for (int i = 0; i < 600; i++) {
                    start("sleeper", Stalls::sleepRequest);
                }
                continue;
            }
            start("holder", Stalls::holdRequest);
            HELD.await();
            // It wakes the JDK's reference handler, which then waits inside the JVM.
            start("collector", Stalls::collect);
            start("reader", Stalls::readRequest);
            start("sleeper", Stalls::sleepRequest);
            start("entrant", Stalls::monitorRequest);
            start("locker", Stalls::lockRequest);
        }
    }

    private static void start(String name, Callable<?> work) throws Exception {
        Runnable task = new FutureTask<>(work);
        if (isVirtual) {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        } else {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            thread.start();
        }
    }

    private static Void crunch() {
        while (true) {
            spin(5_000_000);
            LockSupport.parkNanos(5_000_000);
        }
    }

    private static Void collect() throws InterruptedException {
        for (int i = 0; i < 20; i++) {
            WeakReference<Object> reference = new WeakReference<>(new Object());
            System.gc();
            sink += reference.hashCode();
            Thread.sleep(100);
        }
        return null;
    }

    private static Void takeTurns() {
        while (true) {
            firstRequest();
            secondRequest();
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void firstRequest() {
        spin(500_000);
    }

    static void secondRequest() {
        spin(500_000);
    }

    /** On Java 21 a virtual thread is pinned here. */
    static Void holdRequest() throws InterruptedException {
        LOCK.lock();
        synchronized (MONITOR) {
            HELD.countDown();
            return sleep();
        }
    }

    static Integer readRequest() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
                Socket client = new Socket(loopback, server.getLocalPort())) {
            return read(client);
        }
    }

    static Void sleepRequest() throws InterruptedException {
        return sleep();
    }

    static Long monitorRequest() {
        synchronized (MONITOR) {
            return sink;
        }
    }

    static Void lockRequest() {
        LOCK.lock();
        return null;
    }

    private static int read(Socket socket) throws IOException {
        return socket.getInputStream().read();
    }

    private static Void sleep() throws InterruptedException {
        Thread.sleep(600_000);
        return null;
    }

    private static void spin(long nanos) {
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) {
            sink++;
        }
    }
}
