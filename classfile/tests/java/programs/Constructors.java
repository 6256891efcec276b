/** Code on both sides of {@code super()} and {@code this()}. */
public class Constructors {
    static class Base {
        Base(Object value) {
            if (value == null) throw new IllegalArgumentException();
        }
    }

    static class Derived extends Base {
        Derived(boolean flag) {
            this(flag ? "yes" : null);
        }

        Derived(String value) {
            super(value);
        }

        Derived(int n) {
            super(new StringBuilder(n > 0 ? "some" : "none").append(1 / n));
            if (n > 1) throw new IllegalStateException();
        }
    }

    public static void chained() {
        new Derived(true);
    }

    public static void superThrows() {
        new Derived(false);
    }

    public static void throwsBeforeSuper() {
        new Derived(0);
    }

    public static void throwsAfterSuper() {
        new Derived(2);
    }
}
