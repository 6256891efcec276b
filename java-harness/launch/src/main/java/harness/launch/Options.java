package harness.launch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A command line of {@code --name value} pairs and {@code --flag}s. A program asks for each option that it knows,
 * then calls {@link #rejectUnknown}.
 */
public final class Options {
    private static final Pattern TIME = Pattern.compile("(\\d+(?:\\.\\d+)?)(us|ms|s|m)");

    private final Map<String, List<String>> given = new LinkedHashMap<>();
    private final Set<String> known = new TreeSet<>();

    public Options(String... arguments) {
        for (int i = 0; i < arguments.length; i++) {
            String name = arguments[i];
            if (!name.startsWith("--")) {
                throw new UsageException("unexpected argument '" + name + "': write options as --name value");
            }
            boolean hasValue = i + 1 < arguments.length && !arguments[i + 1].startsWith("--");
            given.computeIfAbsent(name, key -> new ArrayList<>()).add(hasValue ? arguments[++i] : null);
        }
    }

    /** Every value of an option that may be repeated. */
    public List<String> all(String name) {
        known.add(name);
        List<String> values = given.getOrDefault(name, Collections.emptyList());
        if (values.contains(null)) {
            throw new UsageException(name + " needs a value");
        }
        return values;
    }

    /** The last value given, so that a caller can override a script's choice. */
    public String text(String name, String fallback) {
        List<String> values = all(name);
        return values.isEmpty() ? fallback : values.get(values.size() - 1);
    }

    public String required(String name) {
        String value = text(name, null);
        if (value == null) {
            throw new UsageException(name + " is required");
        }
        return value;
    }

    public boolean flag(String name) {
        known.add(name);
        for (String value : given.getOrDefault(name, Collections.emptyList())) {
            if (value != null) {
                throw new UsageException(name + " takes no value: remove '" + value + "'");
            }
        }
        return given.containsKey(name);
    }

    public int positive(String name, int fallback) {
        String value = text(name, null);
        return value == null ? fallback : parsePositive(name, value);
    }

    public Duration time(String name, Duration fallback) {
        String value = text(name, null);
        if (value == null) {
            return fallback;
        }
        if (value.equals("0")) {
            return Duration.ZERO;
        }
        Matcher time = TIME.matcher(value);
        if (!time.matches()) {
            throw new UsageException(name + " is '" + value + "': give a time such as 250us, 10ms, 1.5s or 2m");
        }
        return Duration.ofNanos(Math.round(Double.parseDouble(time.group(1)) * nanosPer(time.group(2))));
    }

    public void rejectUnknown() {
        for (String name : given.keySet()) {
            if (!known.contains(name)) {
                throw new UsageException("unknown option " + name + ": the options are " + String.join(" ", known));
            }
        }
    }

    public static int parsePositive(String what, String value) {
        if (!value.matches("0*[1-9]\\d{0,8}")) {
            throw new UsageException(what + " is '" + value + "': give a whole number from 1 to 999999999");
        }
        return Integer.parseInt(value);
    }

    private static double nanosPer(String unit) {
        switch (unit) {
            case "us":
                return 1e3;
            case "ms":
                return 1e6;
            case "s":
                return 1e9;
            default:
                return 60e9;
        }
    }
}
