import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;

/** Runs 500 short threads, 100 at a time, and looks at the perf descriptors meanwhile. */
public final class Descriptors {
    private static final int CLOSE_ON_EXEC = 02000000;
    private static int most;
    private static int inherited;

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int wave = 0; wave < 5; wave++) {
            Phaser together = new Phaser(101);
            List<Thread> threads = new ArrayList<>();
            for (int i = 0; i < 100; i++) {
                threads.add(new Thread(() -> request(together)));
                threads.get(i).start();
            }
            together.arriveAndAwaitAdvance();
            look();
            together.arriveAndAwaitAdvance();
            for (Thread thread : threads) {
                thread.join();
            }
        }
        request(new Phaser(1));
        report();
        System.in.read();
    }

    static void request(Phaser together) {
        together.arriveAndAwaitAdvance();
        together.arriveAndAwaitAdvance();
    }

    static void look() {
        int count = 0;
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                if (Files.readSymbolicLink(descriptor.toPath()).toString().contains("perf_event")) {
                    count++;
                    String flags = Files.readAllLines(Paths.get("/proc/self/fdinfo", descriptor.getName())).get(1);
                    inherited += (Integer.parseInt(flags.split("\\s+")[1], 8) & CLOSE_ON_EXEC) == 0 ? 1 : 0;
                }
            } catch (IOException closedMeanwhile) {
                continue;
            }
        }
        most = Math.max(most, count);
    }

    static void report() {
        System.out.println("inherited " + inherited);
        System.out.println("most " + most);
    }
}
