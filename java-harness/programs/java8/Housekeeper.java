/** A thread with a long name that wakes now and then, outside any request, until stdin is closed. */
public final class Housekeeper {
    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(Housekeeper::doze, "connection-pool-housekeeper-1");
        thread.setDaemon(true);
        thread.start();
        System.in.read();
    }

    private static void doze() {
        while (true) {
            java.util.concurrent.locks.LockSupport.parkNanos(100_000_000);
        }
    }
}
