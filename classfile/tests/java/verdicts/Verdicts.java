import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Links each class of a file, where it follows its length, in a loader of its own. Runs none. */
public final class Verdicts extends ClassLoader {
    private Verdicts() {}

    public static void main(String[] args) throws IOException {
        ByteBuffer classes = ByteBuffer.wrap(Files.readAllBytes(Paths.get(args[0])));
        StringBuilder report = new StringBuilder();
        while (classes.hasRemaining()) {
            byte[] bytes = new byte[classes.getInt()];
            classes.get(bytes);
            try {
                new Verdicts().defineClass(null, bytes, 0, bytes.length).getFields();
                report.append("linked\n");
            } catch (LinkageError | SecurityException error) {
                report.append(error.toString().replaceAll("[^!-~]+", " ")).append('\n');
            }
        }
        System.out.print(report);
    }
}
