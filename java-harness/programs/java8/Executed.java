import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Methods whose executed instructions can be counted from their listing. */
public final class Executed {
    static final int[] ONE = {1};
    static final Object LOCK = new Object();
    static int value;

    /** Arguments: a scenario, and a number for it. */
    public static void main(String[] args) throws ExecutionException, InterruptedException {
        int n = Integer.parseInt(args[1]);
        switch (args[0]) {
            case "shapes":
                for (int i = 0; i < n; i++) {
                    shapes();
                }
                break;
            case "long":
                value = loop(n);
                break;
            case "deep":
                Thread deep = new Thread(null, () -> descend(n), "deep", 64 << 20);
                deep.start();
                deep.join();
                break;
            case "hand-off":
                ExecutorService pool = Executors.newSingleThreadExecutor();
                handOff(pool, new Task(n));
                pool.shutdown();
                break;
            default:
                leaveLater();
        }
        System.out.println(value);
    }

    static void shapes() {
        loop(10);
        for (int key = 0; key < 4; key++) {
            table(key);
            lookup(key * 100);
        }
        divide(1);
        divide(0);
        viaCaller();
        locked(0);
        try {
            locked(1);
        } catch (ArrayIndexOutOfBoundsException expected) {
            value++;
        }
        new Derived(0);
        try {
            new Derived(1);
        } catch (ArrayIndexOutOfBoundsException expected) {
            value++;
        }
    }

    static int loop(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) {
            sum += i;
        }
        return sum;
    }

    @SuppressWarnings("fallthrough")
    static int table(int key) {
        switch (key) {
            case 0:
                key += 5;
            case 1:
                key += 7;
                break;
            case 2:
                return 0;
            default:
                key = -key;
        }
        return key;
    }

    static int lookup(int key) {
        switch (key) {
            case 0:
                return 1;
            case 200:
                return key + 1;
            default:
                return key * key + 1;
        }
    }

    static int divide(int by) {
        try {
            return 6 / by + 1;
        } catch (ArithmeticException expected) {
            return -1;
        } finally {
            value++;
        }
    }

    static void viaCaller() {
        try {
            value = element(1) + 1;
        } catch (ArrayIndexOutOfBoundsException expected) {
            loop(1);
        }
    }

    static int element(int index) {
        return ONE[index] + 1;
    }

    static void locked(int index) {
        synchronized (LOCK) {
            ONE[index] = 1;
        }
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        }
    }

    static void handOff(ExecutorService pool, Task task) throws ExecutionException, InterruptedException {
        pool.submit(task).get();
    }

    static void leaveLater() {
        leave();
    }

    static void leave() {
        System.exit(loop(0));
    }

    static class Base {
        Base(int index) {
            ONE[index] = 1;
        }
    }

    static final class Derived extends Base {
        Derived(int index) {
            super(index * 2);
        }
    }

    static final class Task implements Runnable {
        final int rounds;

        Task(int rounds) {
            this.rounds = rounds;
        }

        @Override
        public void run() {
            loop(rounds);
        }
    }
}
