package harness.load;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The figures of a finished run. A figure that could not be measured is null. */
final class Result {
    final Map<String, Tally> transactions = new TreeMap<>();
    final Tally total = new Tally();
    final Samples lateness = new Samples();
    final List<ResponseLog> responses = new ArrayList<>();
    final List<WatchedProcess> processes;
    final long windowNanos;
    String firstError;

    Result(List<User> users, List<WatchedProcess> processes, long windowNanos) {
        this.processes = processes;
        this.windowNanos = windowNanos;
        for (User user : users) {
            user.tallies.forEach((name, tally) -> {
                transactions.computeIfAbsent(name, key -> new Tally()).addAll(tally);
                total.addAll(tally);
            });
            lateness.addAll(user.lateness);
            responses.add(user.responses);
            firstError = firstError == null ? user.firstError : firstError;
        }
    }

    /** Successful requests per second. */
    Double throughput(Tally tally) {
        return windowNanos == 0 ? null : tally.responses.count() * 1e9 / windowNanos;
    }

    Double busyCores(WatchedProcess process) {
        return windowNanos == 0 || process.cpuNanos() == null ? null : process.cpuNanos() / (double) windowNanos;
    }

    /** The busy share, from 0 to 1, of the processors that the process may use. */
    Double utilization(WatchedProcess process) {
        Double cores = busyCores(process);
        return cores == null ? null : cores / process.cpus;
    }
}
