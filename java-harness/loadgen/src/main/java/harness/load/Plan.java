package harness.load;

import harness.launch.Options;
import harness.launch.ProcessStat;
import harness.launch.UsageException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** The checked command line. It takes a port and no host: load only ever goes to this machine's loopback. */
final class Plan {
    private static final int HIGHEST_PORT = 65_535;
    private static final int MOST_USERS = 10_000;
    /** Stands for no bound, and is still safe to add to. */
    private static final Duration ENDLESS = Duration.ofDays(365);

    final int port;
    final int users;
    final int timeoutMillis;
    final SplittableRandom random;
    final Pacing pacing;
    final Workload workload;
    /** Null when requests carry no token. */
    final String bearer;
    final List<WatchedProcess> processes = new ArrayList<>();
    /** Null when no JSON is wanted. */
    final Path json;
    /** Null when no list of the responses is wanted. */
    final Path responses;

    private final Duration warmUp;
    private final Duration duration;
    private final int requests;
    /** Null when no file ends the run. */
    private final Path until;

    Plan(Options options) throws IOException {
        port = Options.parsePositive("--port", options.required("--port"));
        require(port <= HIGHEST_PORT, "--port is " + port + ": give a port up to " + HIGHEST_PORT);
        random = new SplittableRandom(options.positive("--seed", 1));
        duration = options.time("--duration", ENDLESS);
        warmUp = options.time("--warmup", Duration.ZERO);
        pacing = pacing(options, warmUp, duration, random.split());
        users = options.positive("--users", pacing.countsLateness() ? 64 : 8);
        require(users <= MOST_USERS, "--users is " + users + ": each is a thread, so give at most " + MOST_USERS);
        workload = workload(options);
        Path token = file(options, "--bearer-file");
        bearer = token == null ? null : new String(Files.readAllBytes(token), StandardCharsets.US_ASCII).trim();
        timeoutMillis = (int) Math.min(Integer.MAX_VALUE, options.time("--timeout", Duration.ofMinutes(1)).toMillis());
        requests = options.positive("--requests", 0);
        for (String watch : options.all("--watch")) {
            processes.add(WatchedProcess.parse(watch));
        }
        processes.add(new WatchedProcess("loadgen", ProcessStat.ownPid()));
        json = file(options, "--json");
        responses = file(options, "--responses");
        until = file(options, "--until");
        options.rejectUnknown();
        require(requests > 0 || !duration.equals(ENDLESS), "the run has no end: give --duration, --requests or both");
    }

    boolean isToldToEnd() {
        return until != null && Files.exists(until);
    }

    /** Starts the run's clock. */
    Window openWindow() {
        return new Window(warmUp.toNanos(), duration.toNanos(), requests == 0 ? Long.MAX_VALUE : requests);
    }

    private static Path file(Options options, String option) {
        String name = options.text(option, null);
        if (name == null) {
            return null;
        }
        Path file = Paths.get(name).toAbsolutePath();
        require(!Files.isDirectory(file) && Files.isDirectory(file.getParent()),
                option + " is " + file + ": name a file in a folder that exists");
        return file;
    }

    private static Pacing pacing(Options options, Duration warmUp, Duration duration, SplittableRandom random) {
        String rate = options.text("--rate", null);
        Duration think = options.time("--think", null);
        if (rate == null) {
            return new ThinkTime(think == null ? Duration.ZERO : think);
        }
        require(think == null, "--rate and --think are two kinds of load: give one of them");
        double[] rates = Arrays.stream(rate.split(",", -1)).mapToDouble(it -> Mix.parseAmount("--rate", it)).toArray();
        require(Arrays.stream(rates).allMatch(it -> it > 0), "--rate is '" + rate + "': give rates above 0");
        require(rates.length == 1 || !duration.equals(ENDLESS), "a ramp of rates has no length: give --duration");
        return new PoissonSchedule(rates, warmUp.toNanos(), Math.max(1, duration.toNanos() / rates.length), random);
    }

    private static Workload workload(Options options) throws IOException {
        List<String> paths = new ArrayList<>(options.all("--get"));
        for (String file : options.all("--get-file")) {
            paths.addAll(GetFile.read(Paths.get(file)));
        }
        String mix = options.text("--mix", null);
        if (paths.isEmpty()) {
            return new TradeWorkload(mix == null ? TradeWorkload.DEFAULT_MIX : mix);
        }
        require(mix == null, "--mix is for Trade and --get for other servers: give one of them");
        return new PathWorkload(paths);
    }

    private static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new UsageException(complaint);
        }
    }
}
