import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The same request on virtual and platform threads, in turns, so that both meet the same machine. */
public final class Swarm {
    private static volatile long result;

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int i = 0; i < 5_000; i++) {
            compute();
        }
        Callable<Long> onVirtual = Swarm::virtualRequest;
        Callable<Long> onPlatform = Swarm::platformRequest;
        try (ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor();
                ExecutorService platform = Executors.newFixedThreadPool(2)) {
            for (int turn = 1; turn <= 20; turn++) {
                virtual.invokeAll(Collections.nCopies(5_000, onVirtual));
                platform.invokeAll(Collections.nCopies(100, onPlatform));
                System.out.println("resident-kb-" + turn + " " + residentKilobytes());
            }
        }
    }

    static long virtualRequest() throws InterruptedException {
        return serve();
    }

    static long platformRequest() throws InterruptedException {
        return serve();
    }

    static long serve() throws InterruptedException {
        compute();
        Thread.sleep(1);
        compute();
        return result;
    }

    static void compute() {
        result = Work.compute(System.nanoTime(), 10_000);
    }

    static String residentKilobytes() throws IOException {
        return Files.readString(Path.of("/proc/self/status")).split("VmRSS:\\s*")[1].split(" ")[0];
    }
}
