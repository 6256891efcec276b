import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Causes a known number of page faults: the first write to each page of a private mapping. */
final class Pages {
    /** No common kernel has larger pages. */
    private static final int STRIDE = 1 << 16;

    private final FileChannel file;
    private final int count;

    Pages(int count) throws IOException {
        File path = File.createTempFile("pages", null, new File("."));
        RandomAccessFile open = new RandomAccessFile(path, "rw");
        open.setLength((long) count * STRIDE);
        this.file = open.getChannel();
        this.count = count;
    }

    void fault() {
        try {
            ByteBuffer pages = file.map(FileChannel.MapMode.PRIVATE, 0, (long) count * STRIDE);
            for (int page = 0; page < count; page++) {
                pages.put(page * STRIDE, (byte) 1);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
