/** Calls of {@code Thread.sleep}, and of methods that only share its name. */
public class Sleeps extends Thread {
    public static void sleep(long millis, int nanos) {}

    static class Sleepy {
        static void sleep(long millis) {}
    }

    public static void direct() throws InterruptedException {
        Thread.sleep(0);
        Thread.sleep(0, 0);
    }

    public static void inherited() throws InterruptedException {
        sleep(0);
    }

    public static void lookalikes() {
        sleep(0, 0);
        Sleepy.sleep(0);
    }

    public static int beforeJumpTarget() throws InterruptedException {
        for (int i = 0; i < 2; i++) {
            if (i == 1) Thread.sleep(0);
        }
        return 2;
    }

    public static String cutShort() {
        Thread.currentThread().interrupt();
        try {
            Thread.sleep(60_000);
            return "slept";
        } catch (InterruptedException expected) {
            return "interrupted";
        }
    }
}
