/** Synchronized blocks and methods. */
public class Monitors {
    static final Object OUTER = "outer";
    static final Object INNER = "inner";
    static long total;

    public static long nested() {
        synchronized (OUTER) {
            synchronized (INNER) {
                return 1L << 40;
            }
        }
    }

    public static void throwsInBlock() {
        synchronized (OUTER) {
            throw new IllegalStateException();
        }
    }

    public static int loopInFinally() {
        int sum = 0;
        for (int i = 0; i < 2; i++) {
            try {
                synchronized (OUTER) {
                    while (sum < 3) sum++;
                    if (i == 1) break;
                }
            } finally {
                total++;
            }
        }
        return sum;
    }

    public static String catchesInBlock() {
        String[][] names = new String[1][];
        synchronized (OUTER) {
            int[] lengths = new int[1];
            String[] row = names[0];
            try {
                lengths[0] = row.length;
            } catch (NullPointerException expected) {
                names[0] = new String[] {"caught"};
            }
            return names[lengths[0]][0];
        }
    }

    public static synchronized int staticMethod() {
        return 1;
    }

    synchronized int divide(int n) {
        return 1 / n;
    }

    public static int instanceMethod() {
        Monitors monitors = new Monitors();
        return monitors.divide(1) + monitors.divide(0);
    }
}
