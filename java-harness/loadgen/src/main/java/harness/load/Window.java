package harness.load;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The run's clock and bounds. A request belongs to the phase in which it is sent. */
final class Window {
    enum Phase { WARM_UP, MEASURED, OVER }

    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final long origin = System.nanoTime();
    private final long originSince1970 = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
    private final long opens;
    private final long closes;
    private final AtomicLong requestsLeft;
    private final CountDownLatch over = new CountDownLatch(1);

    Window(long warmUpNanos, long durationNanos, long requests) {
        opens = warmUpNanos;
        closes = warmUpNanos + durationNanos;
        requestsLeft = new AtomicLong(requests);
    }

    /** Nanoseconds since the start of the run. */
    long now() {
        return System.nanoTime() - origin;
    }

    long since1970(long time) {
        return originSince1970 + time;
    }

    /** Decides on one request that would be sent at this time. */
    Phase admit(long time) {
        if (time < opens) {
            return isOver() ? Phase.OVER : Phase.WARM_UP;
        }
        if (time >= closes || isOver()) {
            return Phase.OVER;
        }
        long left = requestsLeft.decrementAndGet();
        if (left == 0) {
            end();
        }
        return left >= 0 ? Phase.MEASURED : Phase.OVER;
    }

    void end() {
        over.countDown();
    }

    /** Returns early if the run is over and the thread is unparked. */
    void sleepUntil(long time) {
        for (long left = time - now(); left > 0 && !isOver(); left = time - now()) {
            LockSupport.parkNanos(left);
        }
    }

    void awaitOpening() throws InterruptedException {
        over.await(opens - now(), TimeUnit.NANOSECONDS);
    }

    /** Returns true if the run lasted for its whole duration. */
    boolean awaitClosing(BooleanSupplier isToldToEnd) throws InterruptedException {
        boolean endedEarly = false;
        while (!endedEarly && now() < closes) {
            endedEarly = over.await(Math.min(POLL_NANOS, closes - now()), TimeUnit.NANOSECONDS)
                    || isToldToEnd.getAsBoolean();
        }
        end();
        return !endedEarly;
    }

    long nanosOpenUntil(long time) {
        return Math.max(0, Math.min(time, closes) - opens);
    }

    private boolean isOver() {
        return over.getCount() == 0;
    }
}
