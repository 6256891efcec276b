import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Prints which signals the process catches and ignores, and the threads that it can see. */
public final class Signals {
    public static void main(String[] args) throws IOException {
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("SigCgt") || line.startsWith("SigIgn")) {
                System.out.println(line);
            }
        }
        System.out.println(Thread.activeCount());
    }
}
