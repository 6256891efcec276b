package harness.load;

import java.io.PrintStream;
import java.util.Locale;

/** A result as tables. */
final class TextReport {
    private static final String TRANSACTION_ROW = "%-14s %8s %6s %8s %9s %8s %8s %8s %8s %8s%n";
    private static final String PROCESS_ROW = "%-14s %8s %6s %12s%n";

    private TextReport() {}

    static void print(Result result, PrintStream out) {
        out.printf(TRANSACTION_ROW,
                "transaction", "sent", "errors", "measured", "per s", "mean ms", "p50", "p90", "p95", "p99");
        result.transactions.forEach((name, tally) -> row(result, name, tally, out));
        row(result, "all", result.total, out);

        out.printf("%n" + PROCESS_ROW, "process", "CPU s", "CPUs", "utilization");
        for (WatchedProcess process : result.processes) {
            out.printf(PROCESS_ROW, process.name, scaled("%.2f", process.cpuNanos(), 1e-9), process.cpus,
                    scaled("%.1f%%", result.utilization(process), 100));
        }
        out.printf("%nMeasured for %s s. Requests were sent %s ms late on average.%n",
                scaled("%.2f", result.windowNanos, 1e-9), millis(result.lateness.mean()));
    }

    private static void row(Result result, String name, Tally tally, PrintStream out) {
        Samples times = tally.responses;
        out.printf(TRANSACTION_ROW, name, tally.sent, tally.errors, tally.measured(),
                scaled("%.1f", result.throughput(tally), 1), millis(times.mean()), millis(times.percentile(50)),
                millis(times.percentile(90)), millis(times.percentile(95)), millis(times.percentile(99)));
    }

    private static String millis(Long nanos) {
        return scaled("%.2f", nanos, 1e-6);
    }

    private static String scaled(String format, Number value, double factor) {
        return value == null ? "-" : String.format(Locale.ROOT, format, value.doubleValue() * factor);
    }
}
