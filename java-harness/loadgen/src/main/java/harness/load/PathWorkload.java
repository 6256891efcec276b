package harness.load;

import harness.launch.UsageException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Requests for any server, each given as {@code NAME=WEIGHT:/path}, or as {@code NAME=WEIGHT:POST:/path?form}. One
 * {@code {1..10}} draws a number.
 */
final class PathWorkload implements Workload {
    private static final Pattern ENTRY = Pattern.compile("([\\w.-]+)=([^:]*):(POST:)?(/[!-~]*)");
    private static final Pattern RANGE = Pattern.compile("([^{}]*)\\{(\\d{1,9})\\.\\.(\\d{1,9})}([^{}]*)");

    private final Map<String, Function<SplittableRandom, String>> paths = new HashMap<>();
    private final Set<String> posted = new HashSet<>();
    private final Mix mix;

    PathWorkload(List<String> entries) {
        Map<String, Double> weights = new TreeMap<>();
        for (String entry : entries) {
            Matcher parts = ENTRY.matcher(entry);
            if (!parts.matches() || paths.containsKey(parts.group(1))) {
                throw new UsageException("--get is '" + entry + "': write NAME=WEIGHT:/path, with a name of its own");
            }
            weights.put(parts.group(1), Mix.parseAmount("the weight of " + parts.group(1), parts.group(2)));
            paths.put(parts.group(1), template(parts.group(4)));
            if (parts.group(3) != null) {
                posted.add(parts.group(1));
            }
        }
        mix = new Mix(weights);
    }

    private static Function<SplittableRandom, String> template(String path) {
        if (!path.contains("{")) {
            return random -> path;
        }
        Matcher range = RANGE.matcher(path);
        if (!range.matches() || Integer.parseInt(range.group(2)) > Integer.parseInt(range.group(3))) {
            throw new UsageException("--get has the path '" + path + "': write one rising range, such as {1..10}");
        }
        String before = range.group(1);
        int least = Integer.parseInt(range.group(2));
        int most = Integer.parseInt(range.group(3));
        String after = range.group(4);
        return random -> before + random.nextInt(least, most + 1) + after;
    }

    @Override
    public Request next(SplittableRandom random, boolean hasSession) {
        String name = mix.draw(random);
        String path = paths.get(name).apply(random);
        if (!posted.contains(name)) {
            return new Request(name, path, null);
        }
        String[] parts = path.split("\\?", 2);
        return new Request(name, parts[0], parts.length > 1 ? parts[1] : "");
    }

    @Override
    public boolean endsSession(Request request) {
        return false;
    }
}
