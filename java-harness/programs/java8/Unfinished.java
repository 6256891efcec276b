import java.util.concurrent.CountDownLatch;

/** Exits inside main, while a daemon thread is in the middle of a call. */
public final class Unfinished implements Runnable {
    private static final CountDownLatch INSIDE = new CountDownLatch(1);

    public static void main(String[] args) throws InterruptedException {
        Thread daemon = new Thread(new Unfinished());
        daemon.setDaemon(true);
        daemon.start();
        INSIDE.await();
        say("leaving");
        leave();
    }

    @Override
    public void run() {
        say("running");
        forever();
    }

    static void forever() {
        INSIDE.countDown();
        while (true) {
            Thread.yield();
        }
    }

    static void say(String word) {
        System.out.println(word);
    }

    static void leave() {
        System.exit(0);
    }
}
