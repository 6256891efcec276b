package harness.load;

import java.util.StringJoiner;

/** A result as JSON. Names hold only letters, digits and {@code _.-}, so nothing needs escaping. */
final class JsonReport {
    private JsonReport() {}

    static String of(Result result) {
        StringJoiner transactions = new StringJoiner(",", "{", "\n  }");
        result.transactions.forEach((name, tally) ->
                transactions.add("\n    \"" + name + "\": {" + tally(result, tally, " ") + "}"));
        StringJoiner processes = new StringJoiner(",", "{", "\n  }");
        for (WatchedProcess process : result.processes) {
            processes.add("\n    \"" + process.name + "\": {\"pid\": " + process.pid
                    + ", \"cpus\": " + process.cpus
                    + ", \"cpu_ns\": " + process.cpuNanos()
                    + ", \"busy_cores\": " + result.busyCores(process)
                    + ", \"utilization\": " + result.utilization(process) + "}");
        }
        return "{\n  \"window_ns\": " + result.windowNanos
                + ",\n  " + tally(result, result.total, "\n  ")
                + ",\n  \"lateness\": " + times(result.lateness)
                + ",\n  \"transactions\": " + transactions
                + ",\n  \"processes\": " + processes + "\n}\n";
    }

    private static String tally(Result result, Tally tally, String gap) {
        return String.join("," + gap,
                "\"sent\": " + tally.sent,
                "\"errors\": " + tally.errors,
                "\"measured\": " + tally.measured(),
                "\"measured_errors\": " + tally.measuredErrors,
                "\"throughput\": " + result.throughput(tally),
                "\"response\": " + times(tally.responses));
    }

    private static String times(Samples samples) {
        StringBuilder json = new StringBuilder("{\"mean_ns\": ").append(samples.mean());
        for (int percent : new int[] {50, 90, 95, 99}) {
            json.append(", \"p").append(percent).append("_ns\": ").append(samples.percentile(percent));
        }
        return json.append(", \"max_ns\": ").append(samples.percentile(100)).append('}').toString();
    }
}
