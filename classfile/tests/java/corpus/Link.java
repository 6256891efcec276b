import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Links, and so verifies, each class named in a file. Prints a line for each that fails. */
public final class Link {
    private Link() {}

    public static void main(String[] args) throws IOException {
        for (String name : Files.readAllLines(Paths.get(args[0]))) {
            try {
                // HotSpot links a class before it lists the fields, and runs no initializer.
                Class.forName(name, false, ClassLoader.getSystemClassLoader()).getFields();
            } catch (LinkageError | ClassNotFoundException error) {
                String message = String.valueOf(error.getMessage()).replaceAll("\\s+", " ");
                System.out.println(name + "\t" + error.getClass().getSimpleName() + "\t" + message);
            }
        }
        try {
            Class<?> probe = Class.forName("java.lang.CountingProbe", true, null);
            long entries = probe.getField("entries").getLong(null);
            System.out.println(entries > 0 ? "probes ran" : "no probe ran");
        } catch (ReflectiveOperationException absent) {
            System.out.println("no probe ran");
        }
    }
}
