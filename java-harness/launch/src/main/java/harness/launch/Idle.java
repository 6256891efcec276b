package harness.launch;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/** Waits until no other thread runs, because a client has its answer a moment before the server has left the request. */
public final class Idle {
    private Idle() {}

    /** Looks every {@code millis}, until {@code inARow} looks find no other thread running, or for {@code mostLooks}. */
    public static void await(long millis, int inARow, int mostLooks) throws InterruptedException {
        for (int looks = 0, idle = 0; idle < inARow && looks < mostLooks; looks++) {
            Thread.sleep(millis);
            idle = busyThreads() > 1 ? 0 : idle + 1;
        }
    }

    /** The threads of this process that run or are ready to, the caller among them. The compilers' do not count. */
    private static int busyThreads() {
        int busy = 0;
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                String line = new String(Files.readAllBytes(thread.toPath().resolve("stat")), StandardCharsets.ISO_8859_1);
                busy += new ProcessStat(line).isRunnable() && !line.contains("CompilerThre") ? 1 : 0;
            } catch (IOException ended) {
                continue;
            }
        }
        return busy;
    }
}
