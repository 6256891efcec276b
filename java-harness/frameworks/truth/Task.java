package truth;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Work that no client sends, such as a job or a message's handler, which is to run an exact number of times. */
public final class Task {
    /** Beside this wait for each item, what a framework does around the handler is little. */
    private static final long PAUSE_NANOS = 30_000_000;

    private final String transaction;
    private final int failsEvery;
    private final AtomicInteger runs = new AtomicInteger();
    private final CountDownLatch left;

    /** With {@code failsEvery} at 0, it never fails. */
    public Task(String transaction, int count, int failsEvery) {
        this.transaction = transaction;
        this.failsEvery = failsEvery;
        this.left = new CountDownLatch(count);
    }

    public void run() {
        run(1);
    }

    /** One run, which does the work of several items. */
    public void run(int items) {
        Truth.Request request = Truth.begin(transaction);
        LockSupport.parkNanos(PAUSE_NANOS * items);
        for (int item = 0; item < items; item++) {
            request.work();
            left.countDown();
        }
        if (failsEvery > 0 && runs.incrementAndGet() % failsEvery == 0) {
            request.fail();
            throw new IllegalStateException("out of stock");
        }
        request.end();
    }

    /** How many items have yet to be done. */
    public long left() {
        return left.getCount();
    }

    public void await() throws InterruptedException {
        left.await();
    }
}
