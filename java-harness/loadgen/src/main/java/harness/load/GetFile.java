package harness.load;

import harness.launch.UsageException;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file of values for {@code --get}, one a line. So that a query can be written as it is, an indented line continues
 * the one above, and what a URL cannot hold is escaped. A line that starts with {@code #} is a comment.
 */
final class GetFile {
    private static final Pattern RANGE_OR_ILLEGAL = Pattern.compile("(\\{\\d+\\.\\.\\d+})|[^!-~]|[\"#<>\\\\^`{|}]");

    private GetFile() {}

    static List<String> read(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new UsageException("--get-file is " + file + ": name a file that exists");
        }
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8).replaceAll("^\ufeff", "");
        List<String> entries = new ArrayList<>();
        for (String line : text.replaceAll("(?m)^#.*", "").replaceAll("\\h*\\R\\h+", " ").split("\\R")) {
            if (!line.trim().isEmpty()) {
                entries.add(escape(line.trim()));
            }
        }
        if (entries.isEmpty()) {
            throw new UsageException(file + " holds no request: write lines such as home=1:/home");
        }
        return entries;
    }

    private static String escape(String entry) throws IOException {
        StringBuffer escaped = new StringBuffer();
        Matcher found = RANGE_OR_ILLEGAL.matcher(entry);
        while (found.find()) {
            boolean isRange = found.group(1) != null;
            found.appendReplacement(escaped, isRange ? "$1" : URLEncoder.encode(found.group(), "UTF-8").replace("+", "%20"));
        }
        return found.appendTail(escaped).toString();
    }
}
