package harness.load;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;

/** When each of one user's requests began, and how long it took. Both are in nanoseconds. */
final class ResponseLog {
    private final LongStream.Builder pairs = LongStream.builder();

    void add(long beganSince1970, long response) {
        pairs.add(beganSince1970).add(response);
    }

    /** Writes a line for each request, user by user. A log can be written once. */
    static void write(List<ResponseLog> logs, Path file) throws IOException {
        try (Writer out = Files.newBufferedWriter(file)) {
            for (ResponseLog log : logs) {
                long[] pairs = log.pairs.build().toArray();
                for (int i = 0; i < pairs.length; i += 2) {
                    out.write(pairs[i] + " " + pairs[i + 1] + "\n");
                }
            }
        }
    }
}
