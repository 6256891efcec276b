package harness.launch;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A work folder for a container, removed when the JVM exits. */
public final class ScratchFolder {
    private ScratchFolder() {}

    public static Path create() throws IOException {
        Path folder = Files.createTempDirectory("tracecast-harness-");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(folder), "harness-scratch"));
        return folder;
    }

    private static void remove(Path folder) {
        try (Stream<Path> paths = Files.walk(folder)) {
            paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException e) {
            System.err.println("could not remove " + folder + ": " + e);
        }
    }
}
