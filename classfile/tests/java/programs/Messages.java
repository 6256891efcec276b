/** Null pointers, whose messages the JVM works out from the bytecode. */
public class Messages {
    static Messages none;
    Messages next;

    static int parameter(String text) {
        return text.length();
    }

    static int afterBlock(String text) throws InterruptedException {
        text = null;
        synchronized (Messages.class) {
            none = null;
        }
        Thread.sleep(0);
        return text.length();
    }

    static int inHandler(String text) {
        try {
            text = null;
            return none.hashCode();
        } catch (NullPointerException expected) {
            return text.length();
        }
    }

    static void lock(Object monitor) {
        synchronized (monitor) {
            none = null;
        }
    }

    public static int ofField() {
        return new Messages().next
                .next.hashCode();
    }

    public static int ofParameter() {
        return parameter(null);
    }

    public static int ofOverwrittenParameter() throws InterruptedException {
        return afterBlock("");
    }

    public static int ofHandler() {
        return inHandler("");
    }

    public static void ofMonitor() {
        lock(null);
    }

    public static void ofThrow() {
        RuntimeException[] errors = new RuntimeException[1];
        throw errors[0];
    }
}
