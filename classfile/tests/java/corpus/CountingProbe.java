package java.lang;

/** Probes that are safe to call from every method of the JDK, from its first bytecode on. */
public final class CountingProbe {
    public static long entries;

    private CountingProbe() {}

    public static int enter(int method) {
        entries++;
        return 1;
    }

    public static int enterHook(int method, Object self, Object first, Object second) {
        return enter(method);
    }

    public static void exit(int depth) {}

    public static void thrown(int depth) {}

    public static void caught(int depth) {}

    public static void executed(long count, int depth) {}

    public static void exitHook(Object result, int method, int depth, Object self, Object a, Object b) {}

    public static void thrownHook(Throwable error, int method, int depth, Object self, Object a, Object b) {}

    public static void locked(Object monitor) {}

    public static void unlocking(Object monitor) {}

    public static void sleeping() {}

    public static void woke() {}
}
