import java.io.IOException;
import java.util.concurrent.CountDownLatch;

/** Keeps threads in probes. When it reads a line, it exits with code 3. */
public final class Busy {
    private static volatile long result;

    public static void main(String[] args) throws IOException, InterruptedException {
        CountDownLatch started = new CountDownLatch(4);
        for (int i = 0; i < 4; i++) {
            new Thread(() -> {
                request();
                started.countDown();
                while (true) {
                    request();
                }
            }).start();
        }
        started.await();
        System.out.println("busy");
        System.in.read();
        System.exit(3);
    }

    static void request() {
        for (int i = 0; i < 10; i++) {
            result += step(i);
        }
    }

    static long step(long seed) {
        return Work.compute(seed, 2_000);
    }
}
