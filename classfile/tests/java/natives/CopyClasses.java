import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Copies the named classes of the running JDK into the working folder. */
public final class CopyClasses {
    private CopyClasses() {}

    public static void main(String[] names) throws IOException {
        for (String name : names) {
            try (InputStream bytes = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
                Files.copy(bytes, Paths.get(name));
            }
        }
    }
}
