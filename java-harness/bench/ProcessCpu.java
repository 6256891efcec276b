import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;

/**
 * The CPU time of this process's threads, but for the one that asks and the compiler's, whose work
 * would end in a longer run. The JVM's own figure has those in it, and moves in steps of 10 ms.
 */
final class ProcessCpu {
    private static final long LOOK_MILLIS = 50;
    private static final int MOST_LOOKS = 40;
    private static final long IDLE_NANOS = 1_000_000;

    /** A thread that has ended keeps its last reading. */
    private final Map<Path, Long> nanosByThread = new HashMap<>();

    /** In nanoseconds, once a tracer's own threads have caught up, or have had 2 s to. */
    long whenIdle() throws IOException, InterruptedException {
        long nanos = now();
        for (int look = 0; look < MOST_LOOKS; look++) {
            long earlier = nanos;
            Thread.sleep(LOOK_MILLIS);
            nanos = now();
            if (nanos - earlier < IDLE_NANOS) {
                break;
            }
        }
        return nanos;
    }

    private long now() throws IOException {
        Path own = Paths.get("/proc/thread-self").toRealPath().getFileName();
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Paths.get("/proc/self/task"))) {
            for (Path thread : threads) {
                if (!thread.endsWith(own)) {
                    look(thread);
                }
            }
        }
        return nanosByThread.values().stream().mapToLong(Long::longValue).sum();
    }

    private void look(Path thread) throws IOException {
        try {
            if (!read(thread.resolve("comm")).contains("CompilerThre")) {
                nanosByThread.put(thread, Long.parseLong(read(thread.resolve("schedstat")).split(" ")[0]));
            }
        } catch (IOException e) {
            if (Files.exists(thread)) {
                throw e;
            }
        }
    }

    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1);
    }
}
