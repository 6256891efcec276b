import java.io.IOException;
import java.util.concurrent.Phaser;

/** Holds 500 threads in requests until it reads a line. */
public final class Crowd {
    private static final int THREADS = 500;
    private static final Phaser PHASES = new Phaser(THREADS + 1);

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < THREADS; i++) {
            new Thread(Crowd::request).start();
        }
        PHASES.arriveAndAwaitAdvance();
        System.out.println("crowded");
        System.in.read();
        PHASES.arrive();
    }

    static void request() {
        PHASES.arriveAndAwaitAdvance();
        PHASES.arriveAndAwaitAdvance();
    }
}
