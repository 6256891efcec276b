import java.util.concurrent.atomic.AtomicLong;

/** Recursion and exceptions. Arguments: threads, requests on each, and the Fibonacci number. */
public final class Counts {
    public static void main(String[] args) throws InterruptedException {
        AtomicLong sum = new AtomicLong();
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> serve(Integer.parseInt(args[1]), Integer.parseInt(args[2]), sum));
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(sum);
    }

    static void serve(int requests, int n, AtomicLong sum) {
        for (int i = 0; i < requests; i++) {
            try {
                request(n, i % 2 == 1, sum);
            } catch (IllegalStateException e) {
                sum.incrementAndGet();
            }
        }
    }

    static void request(int n, boolean fails, AtomicLong sum) {
        sum.addAndGet(fibonacci(n) + catchesOwn() + catchesCallees());
        if (fails) {
            fail();
        }
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int catchesOwn() {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            return 1;
        }
    }

    static int catchesCallees() {
        try {
            return passesOn();
        } catch (IllegalStateException e) {
            return fibonacci(1);
        }
    }

    static int passesOn() {
        return fail();
    }

    static int fail() {
        throw new IllegalStateException();
    }
}
