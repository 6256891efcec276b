import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;

/** Calls natives when it is told to. It answers each line, a number and an order, after that number. */
public final class NativeDesk {
    private static final BufferedReader ORDERS = new BufferedReader(new InputStreamReader(System.in));

    private NativeDesk() {}

    static final class Early {
        static native int call();

        static native int unused();

        /** The address in one slot of JNI's table. */
        static native long slot();

        static native boolean lastSlotWorks();
    }

    /** It is loaded by the first order that needs it. */
    static final class Late {
        static native int call();

        /** Calls {@link #inside}. */
        static native void stay();

        static void back() {}

        static void inside() {
            serve();
        }
    }

    public static void main(String[] arguments) {
        Library.load();
        serve();
    }

    static void serve() {
        try {
            for (String line; (line = ORDERS.readLine()) != null; ) {
                String[] words = line.split(" ");
                System.out.println(words[0] + " " + answer(words[1]));
                if (words[1].equals("stay")) {
                    Late.stay();
                } else if (words[1].equals("return")) {
                    return;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Object answer(String order) {
        switch (order) {
            case "early": return Early.call();
            case "unused": return Early.unused();
            case "late": return Late.call();
            case "slot": return Early.slot();
            case "last": return Early.lastSlotWorks();
            case "natives": return Wrapped.natives(Early.class, Late.class);
            default: return "ok";
        }
    }
}
