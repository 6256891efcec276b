import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads that allocate different amounts, and take turns on their carriers. */
public final class SharedCarriers {
    private SharedCarriers() {}

    public static void main(String[] args) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            threads.add(Thread.startVirtualThread(SharedCarriers::serveLight));
            threads.add(Thread.startVirtualThread(SharedCarriers::serveHeavy));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void serveLight() {
        inFourTurns(100);
    }

    static void serveHeavy() {
        inFourTurns(500);
    }

    private static void inFourTurns(int kibibytes) {
        for (int turn = 0; turn < 4; turn++) {
            Rations.allocate(kibibytes);
            LockSupport.parkNanos(1_000_000);
        }
    }
}
