import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;

/** Records each probe as a word. An entry gives its method's id plus one as the depth, so a wrong one shows. */
public final class Probe {
    static final StringBuilder EVENTS = new StringBuilder();
    static boolean recording = true;

    /** Makes every guarded probe throw, as it may near the end of the stack. */
    static boolean failing;

    private static final int FIRST_ID = Integer.getInteger("firstId");
    private static final List<String> NAMES = readNames();

    static {
        // The first count may come at the end of the stack, where no class can be initialized.
        EVENTS.append(Long.MAX_VALUE).setLength(0);
    }

    private Probe() {}

    public static int enter(int method) {
        if (recording) record("+" + name(method));
        return method + 1;
    }

    public static void exit(int depth) {
        if (recording) recordGuarded("-" + name(depth - 1));
    }

    public static void thrown(int depth) {
        if (recording) recordGuarded("!" + name(depth - 1));
    }

    public static void caught(int depth) {
        if (recording) recordGuarded("^" + name(depth - 1));
    }

    /** Counts are recorded in every mode, so that those of compiled code can be checked. */
    public static void executed(long count, int depth) {
        EVENTS.append(depth > FIRST_ID ? " #" : " WRONG-DEPTH").append(count);
    }

    public static int enterHook(int method, Object self, Object first, Object second) {
        if (recording) record("+" + name(method) + captures(self, first, second));
        return method + 1;
    }

    public static int enterAlways(int method, Object self, Object first, Object second) {
        if (recording) record("always");
        return enterHook(method, self, first, second);
    }

    public static void exitHook(Object result, int method, int depth, Object self, Object a, Object b) {
        if (recording) recordGuarded("-" + name(method, depth) + captures(self, a, b) + "=" + show(result));
    }

    public static void thrownHook(Throwable error, int method, int depth, Object self, Object a, Object b) {
        if (recording) recordGuarded("!" + name(method, depth) + captures(self, a, b) + "=" + show(error));
    }

    public static void locked(Object monitor) {
        if (recording) record("locked:" + held(monitor));
    }

    public static void unlocking(Object monitor) {
        if (recording) recordGuarded("unlocking:" + held(monitor));
    }

    public static void sleeping() {
        if (recording) record("sleeping");
    }

    public static void woke() {
        if (recording) recordGuarded("woke");
    }

    private static void record(String event) {
        EVENTS.append(' ').append(event);
    }

    private static void recordGuarded(String event) {
        record(event);
        if (failing) throw new StackOverflowError("from a probe");
    }

    private static String name(int method) {
        return NAMES.get(method - FIRST_ID);
    }

    private static String name(int method, int depth) {
        return depth == method + 1 ? name(method) : "WRONG-DEPTH";
    }

    private static String held(Object monitor) {
        return Thread.holdsLock(monitor) ? show(monitor) : "NOT-HELD";
    }

    private static String captures(Object self, Object first, Object second) {
        return "(" + show(self) + "," + show(first) + "," + show(second) + ")";
    }

    private static String show(Object value) {
        if (value == null || value instanceof String) return value == null ? "" : (String) value;
        return value instanceof Class ? ((Class<?>) value).getName() + ".class" : value.getClass().getSimpleName();
    }

    private static List<String> readNames() {
        try {
            return Files.readAllLines(Paths.get("method-names"));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
