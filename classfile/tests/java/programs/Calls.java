/** Ways into and out of a method. */
public class Calls {
    static int zero;

    static void fail() {
        throw new IllegalStateException();
    }

    public static void passesThrough() {
        fail();
    }

    public static int catchesOwn() {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException expected) {
            return 1;
        }
    }

    public static int catchesCallee() {
        try {
            fail();
        } catch (RuntimeException expected) {
            return countDown(0);
        }
        return -1;
    }

    public static void runsFinally() {
        try {
            fail();
        } finally {
            countDown(0);
        }
    }

    public static int returnsInsideTry() {
        try {
            return zero + 7;
        } catch (Throwable unexpected) {
            return -1;
        }
    }

    static int countDown(int n) {
        while (n > 0) n--;
        return n;
    }

    public static int loopAtEntry() {
        return countDown(3);
    }

    static double mix(long a, double b, int c) {
        long sum = a;
        for (double step = b; step < 10; step *= 2) {
            try {
                sum += (long) step / c;
            } catch (ArithmeticException expected) {
                if (sum > a) return step;
                sum += 1L << 40;
            }
        }
        return sum;
    }

    public static double wideLocals() {
        return mix(1L << 33, 1.5, 0) + mix(2, 1.5, 1);
    }

    static CharSequence pick(int n) {
        if (n == 0) return "text";
        if (n == 1) return new StringBuilder("builder");
        return null;
    }

    public static String severalReturns() {
        return pick(0) + " " + pick(1) + " " + pick(2);
    }

    public static int lambda() {
        java.util.function.IntSupplier body = () -> 4;
        return body.getAsInt();
    }
}
