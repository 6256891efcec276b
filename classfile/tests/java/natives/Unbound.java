import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Calls native methods that have no code, so that each throws. It is its own probe class. */
public final class Unbound {
    private static int entered;
    private static int threw;

    private Unbound() {}

    static final class Natives {
        static native void nothing();

        static native int[][] array(float a, Object b, double c);

        synchronized native String text(boolean a, long b);

        native float single(char a);

        static native long wide(int[] a);

        /** As many parameters as the JVM allows, so that the wrapper's locals need wide instructions. */
        native double most(long a0, long a1, long a2, long a3, long a4, long a5, long a6, long a7, long a8, long a9,
            long a10, long a11, long a12, long a13, long a14, long a15, long a16, long a17, long a18, long a19,
            long a20, long a21, long a22, long a23, long a24, long a25, long a26, long a27, long a28, long a29,
            long a30, long a31, long a32, long a33, long a34, long a35, long a36, long a37, long a38, long a39,
            long a40, long a41, long a42, long a43, long a44, long a45, long a46, long a47, long a48, long a49,
            long a50, long a51, long a52, long a53, long a54, long a55, long a56, long a57, long a58, long a59,
            long a60, long a61, long a62, long a63, long a64, long a65, long a66, long a67, long a68, long a69,
            long a70, long a71, long a72, long a73, long a74, long a75, long a76, long a77, long a78, long a79,
            long a80, long a81, long a82, long a83, long a84, long a85, long a86, long a87, long a88, long a89,
            long a90, long a91, long a92, long a93, long a94, long a95, long a96, long a97, long a98, long a99,
            long a100, long a101, long a102, long a103, long a104, long a105, long a106, long a107, long a108, long a109,
            long a110, long a111, long a112, long a113, long a114, long a115, long a116, long a117, long a118, long a119,
            long a120, long a121, long a122, long a123, long a124, long a125, long a126);
    }

    public static int enterNative(int method) {
        entered++;
        return method;
    }

    public static void exitNative(int ticket, boolean failed) {
        threw += failed ? ticket : 0;
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        int unsatisfied = 0;
        for (Method method : Natives.class.getDeclaredMethods()) {
            Object[] zeros = new Object[method.getParameterCount()];
            for (int at = 0; at < zeros.length; at++) {
                zeros[at] = Array.get(Array.newInstance(method.getParameterTypes()[at], 1), 0);
            }
            try {
                if (!method.isSynthetic()) {
                    method.invoke(new Natives(), zeros);
                }
            } catch (InvocationTargetException e) {
                unsatisfied += e.getCause() instanceof UnsatisfiedLinkError ? 1 : 0;
            }
        }
        System.out.print(unsatisfied + " " + entered + " " + threw);
    }
}
