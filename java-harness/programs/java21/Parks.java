import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads that leave their carriers in every way, with a call before and after. */
public final class Parks implements Runnable {
    private static final Object SHARED = new Object();
    private static volatile boolean moved;

    public static void main(String[] args) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            threads.add(Thread.startVirtualThread(new Parks()));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("moved " + moved);
    }

    @Override
    public void run() {
        // The text names the carrier.
        String before = Thread.currentThread().toString();
        try {
            sleeps();
            parks();
            yields();
            contends();
            waits();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        if (!before.equals(Thread.currentThread().toString())) {
            moved = true;
        }
    }

    static void sleeps() throws InterruptedException {
        step();
        Thread.sleep(20);
        step();
    }

    static void parks() {
        step();
        LockSupport.parkNanos(1_000_000);
        step();
    }

    static void yields() {
        step();
        Thread.yield();
        step();
    }

    static void contends() {
        synchronized (SHARED) {
            step();
            LockSupport.parkNanos(100_000);
            step();
        }
    }

    static void waits() throws InterruptedException {
        Object own = new Object();
        synchronized (own) {
            step();
            own.wait(1);
            step();
        }
    }

    static void step() {
        new java.util.BitSet().set(1);
    }
}
