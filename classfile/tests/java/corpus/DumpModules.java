import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Writes each class of the running JDK to stdout: its module's name, its length, its bytes. */
public final class DumpModules {
    private DumpModules() {}

    public static void main(String[] args) throws IOException {
        Path modules = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules");
        try (Stream<Path> paths = Files.walk(modules);
                DataOutputStream out = new DataOutputStream(new BufferedOutputStream(System.out))) {
            for (Path path : (Iterable<Path>) paths.distinct()::iterator) {
                if (path.toString().endsWith(".class") && !path.endsWith("module-info.class")) {
                    byte[] bytes = Files.readAllBytes(path);
                    out.writeUTF(path.getName(1).toString());
                    out.writeInt(bytes.length);
                    out.write(bytes);
                }
            }
        }
    }
}
