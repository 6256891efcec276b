import java.util.concurrent.CountDownLatch;

/** A request is woken after 100 ms, by a virtual thread that keeps the only carrier for 400 ms more. */
public final class OneCarrier {
    private static final CountDownLatch SIGNAL = new CountDownLatch(1);

    private OneCarrier() {}

    public static void main(String[] args) throws InterruptedException {
        Thread request = Thread.startVirtualThread(OneCarrier::serve);
        while (request.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        Thread.startVirtualThread(() -> {
            spin(100);
            SIGNAL.countDown();
            spin(400);
        });
        request.join();
    }

    static void serve() {
        try {
            SIGNAL.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void spin(long millis) {
        for (long began = System.nanoTime(); System.nanoTime() - began < millis * 1_000_000; ) {
            Thread.onSpinWait();
        }
    }
}
