/** What hooks capture. */
public class Hooks {
    String overwrite(long skipped, String first, int primitive, String second) {
        first = "changed";
        second = null;
        if (primitive == 0) throw new IllegalStateException();
        return first;
    }

    boolean test(boolean answer) {
        return answer;
    }

    static long count(String[] values) {
        return values.length;
    }

    public static String overwrites() {
        return new Hooks().overwrite(1, "a", 1, "b");
    }

    public static String overwritesAndThrows() {
        return new Hooks().overwrite(1, "a", 0, "b");
    }

    public static boolean booleans() {
        Hooks hooks = new Hooks();
        return hooks.test(true) & !hooks.test(false);
    }

    public static long primitiveResult() {
        return count(new String[2]);
    }
}
