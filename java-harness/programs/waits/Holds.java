import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Each {@code plant} method holds a lock that nobody else wants, and returns for how long. The totals are printed.
 * Then two methods with monitors run until they are hot.
 */
public final class Holds {
    private static final int ROUNDS = 4;
    private static final int MILLIS = 50;
    private static final Object BLOCK = new Object();
    private static final Object WAITED_ON = new Object();
    private static final Object BRIEF = new Object();
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final ReentrantLock AWAITED = new ReentrantLock();
    private static final Lock READ = new ReentrantReadWriteLock().readLock();

    private long count;

    private Holds() {}

    public static void main(String[] arguments) throws Exception {
        Holds holds = new Holds();
        String[] names = {"Block", "Method", "Wait", "Lock", "Await", "Read"};
        long[] totals = new long[names.length];
        Condition never = AWAITED.newCondition();
        for (int round = 0; round < ROUNDS; round++) {
            long[] held = {plantBlock(), holds.plantMethod(), plantWait(), plantLock(), plantAwait(never), plantRead()};
            for (int kind = 0; kind < names.length; kind++) {
                totals[kind] += held[kind];
            }
            holds.plantBrief();
        }
        for (int kind = 0; kind < names.length; kind++) {
            System.out.println(names[kind] + " " + totals[kind]);
        }
        System.out.println("identity " + System.identityHashCode(BLOCK));
        new Holds().heat();
    }

    private static long pause() throws InterruptedException {
        long start = System.nanoTime();
        Thread.sleep(MILLIS);
        return System.nanoTime() - start;
    }

    private static long plantBlock() throws InterruptedException {
        synchronized (BLOCK) {
            synchronized (BLOCK) {
                return pause();
            }
        }
    }

    private synchronized long plantMethod() throws InterruptedException {
        return pause();
    }

    private static long plantWait() throws InterruptedException {
        synchronized (WAITED_ON) {
            long before = pause();
            WAITED_ON.wait(2 * MILLIS);
            return before + pause();
        }
    }

    private static long plantLock() throws InterruptedException {
        if (!LOCK.tryLock()) {
            throw new IllegalStateException("the lock is taken");
        }
        try {
            return pause();
        } finally {
            LOCK.unlock();
        }
    }

    private static long plantAwait(Condition never) throws InterruptedException {
        AWAITED.lock();
        try {
            long before = pause();
            never.await(2 * MILLIS, TimeUnit.MILLISECONDS);
            return before + pause();
        } finally {
            AWAITED.unlock();
        }
    }

    private static long plantRead() throws InterruptedException {
        READ.lock();
        try {
            return pause();
        } finally {
            READ.unlock();
        }
    }

    private void plantBrief() {
        for (int time = 0; time < 10; time++) {
            synchronized (BRIEF) {
                count++;
            }
        }
    }

    private void heat() {
        for (int call = 0; call < 50_000; call++) {
            hotMethod(call);
            hotBlock(call);
        }
    }

    private synchronized void hotMethod(int call) {
        count += Integer.toString(call).length();
    }

    private void hotBlock(int call) {
        synchronized (this) {
            count += Integer.toString(call).length();
        }
    }
}
