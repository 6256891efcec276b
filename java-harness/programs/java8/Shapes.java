import java.util.function.IntSupplier;

/** Code that is awkward to put probes into. */
public final class Shapes {
    static class Base {
        Base(Object part) {
            if (part == null) {
                throw new IllegalArgumentException("no part");
            }
        }
    }

    static final class Part {}

    static final class Derived extends Base {
        Derived(boolean whole) {
            super(whole ? new Part() : null);
        }
    }

    static final class Lazy {
        static final long VALUE = loopHead(1, 0.5);
    }

    public static void main(String[] args) {
        System.out.println(loopHead(5, 1.5) + Lazy.VALUE + lambda(2));
        construct();
    }

    static long loopHead(long left, double step) {
        do {
            step *= 2;
        } while (--left > 0);
        return (long) step;
    }

    static int lambda(int n) {
        IntSupplier supplier = () -> after() + n;
        return supplier.getAsInt();
    }

    static void construct() {
        new Derived(true);
        try {
            new Derived(false);
        } catch (IllegalArgumentException e) {
            e.printStackTrace(System.out);
            after();
        }
    }

    static int after() {
        return 1;
    }
}
