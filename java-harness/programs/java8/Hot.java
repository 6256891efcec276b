/** A monitor inside try and finally, called until it is compiled. */
public final class Hot {
    private static final Object LOCK = new Object();
    private static long total;

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            guarded(i);
        }
        System.out.println(total);
    }

    static void guarded(int n) {
        for (int i = 0; i < 2; i++) {
            try {
                synchronized (LOCK) {
                    add(n);
                }
            } finally {
                total++;
            }
        }
    }

    static void add(int n) {
        total += Math.abs(n);
    }
}
