/**
 * Crosses in both directions with every type of result, and with more integers and more floats than
 * there are registers for. Each result depends on every argument, and all go into what is printed.
 */
public final class Forms {
    static long seen;

    Forms() {}

    Forms(byte a, float b, short c, double d, char e, float f, int g, double h, long i, double j,
            boolean k, float l, String m, double n, int o, double p, float q, double r) {
        seen += mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    public static void main(String[] arguments) {
        Library.load();
        int rounds = Integer.parseInt(arguments[0]);
        Forms forms = new Forms();
        long sum = 0;
        for (int round = 0; round < rounds; round++) {
            sum = 31 * sum + callEveryForm(forms, "text", round);
            sum = 31 * sum + forms.callEveryNative(round);
        }
        System.out.println(sum + " " + seen);
    }

    long callEveryNative(int round) {
        long sum = (long) (1000 * many((byte) -round, 1.5f, (short) -3, 4.25, '\uffee', 6.5f, round, 8.125,
                -9L << 40, 10.5, true, 12.5f, "thirteen", 14.75, -15, 16.5, 17.25f, 18.125));
        sum = 31 * sum + oddStack(round, 2, 3, 4, 5L << 33);
        sum = 31 * sum + (toBoolean(round) ? 1 : 2) + toByte(round) + toChar(round) + toShort(round);
        sum = 31 * sum + Float.floatToIntBits(toFloat(round)) + toObject(round).length();
        sum = 31 * sum + registered(round) + overloaded(round) + overloaded(0.5 * round);
        sum = 31 * sum + sumOf(new int[] {round, 2, 3}) + (holdsLock() ? 1 : 2);
        toVoid(round);
        return sum;
    }

    /** Calls each of the {@code back} methods in all three forms, and the constructor too. */
    static native long callEveryForm(Forms target, String text, int round);

    native double many(byte a, float b, short c, double d, char e, float f, int g, double h, long i,
            double j, boolean k, float l, String m, double n, int o, double p, float q, double r);

    static native long oddStack(int a, int b, int c, int d, long e);

    static native boolean toBoolean(int value);

    static native byte toByte(int value);

    static native char toChar(int value);

    static native short toShort(int value);

    static native float toFloat(int value);

    static native String toObject(int value);

    static native void toVoid(int value);

    /** Bound by {@code RegisterNatives}. */
    private static native int registered(int value);

    static native int overloaded(int value);

    static native int overloaded(double value);

    /** It has a critical form too, which Java 8 and 11 would call from compiled code. */
    static native int sumOf(int[] values);

    synchronized native boolean holdsLock();

    static long mix(Object... values) {
        long mix = 0;
        for (Object value : values) {
            mix = 1_000_003 * mix + value.hashCode();
        }
        return mix;
    }

    Object backObject(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return "" + mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    boolean backBoolean(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) & 1) == 0;
    }

    byte backByte(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (byte) (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) | 0x80);
    }

    char backChar(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (char) (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) | 0x8000);
    }

    short backShort(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (short) (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) | 0x8000);
    }

    int backInt(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (int) mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    long backLong(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    float backFloat(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) / 7f;
    }

    double backDouble(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) / 7d;
    }

    void backVoid(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        seen += mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    static Object staticBackObject(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return "" + mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    static boolean staticBackBoolean(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) & 1) == 0;
    }

    static byte staticBackByte(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (byte) (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) | 0x80);
    }

    static char staticBackChar(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (char) (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) | 0x8000);
    }

    static short staticBackShort(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (short) (mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) | 0x8000);
    }

    static int staticBackInt(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return (int) mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    static long staticBackLong(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }

    static float staticBackFloat(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) / 7f;
    }

    static double staticBackDouble(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        return mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) / 7d;
    }

    static void staticBackVoid(byte a, float b, short c, double d, char e, float f, int g, double h,
            long i, double j, boolean k, float l, String m, double n, int o, double p, float q, double r) {
        seen += mix(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
    }
}
