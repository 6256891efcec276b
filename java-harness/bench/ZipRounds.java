import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/**
 * Packs a folder into a zip file and reads it back, again and again. The streams have the JDK's own
 * buffers of 512 bytes and no others, so there are as many native calls as such a job ever makes.
 *
 * <p>Arguments: the folder, the zip file, and the number of rounds.
 */
public final class ZipRounds {
    private ZipRounds() {}

    public static void main(String[] arguments) throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(Paths.get(arguments[0]))) {
            files = all.filter(Files::isRegularFile).sorted().collect(Collectors.toList());
        }
        Path archive = Paths.get(arguments[1]);
        long bytes = 0;
        for (int round = Integer.parseInt(arguments[2]); round > 0; round--) {
            pack(files, archive);
            bytes += unpack(archive);
        }
        System.out.println(bytes);
    }

    private static void pack(List<Path> files, Path archive) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
            for (Path file : files) {
                zip.putNextEntry(new ZipEntry(file.toString()));
                Files.copy(file, zip);
            }
        }
    }

    private static long unpack(Path archive) throws IOException {
        byte[] buffer = new byte[8192];
        long bytes = 0;
        try (InputStream file = Files.newInputStream(archive); ZipInputStream zip = new ZipInputStream(file)) {
            while (zip.getNextEntry() != null) {
                for (int read; (read = zip.read(buffer)) > 0; ) {
                    bytes += read;
                }
            }
        }
        return bytes;
    }
}
