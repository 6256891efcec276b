package harness.load;

import harness.launch.Options;
import harness.launch.ProcessStat;
import harness.launch.UsageException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** A process whose CPU time is read as the measured window opens and closes. */
final class WatchedProcess {
    final String name;
    final int pid;
    /** How many processors it is allowed to run on. */
    final int cpus;

    private Long atOpening;
    private Long atClosing;

    WatchedProcess(String name, int pid) throws IOException {
        this.name = name;
        this.pid = pid;
        this.cpus = Files.readAllLines(Paths.get("/proc/" + pid + "/status"), StandardCharsets.ISO_8859_1).stream()
                .filter(line -> line.startsWith("Cpus_allowed_list:"))
                .mapToInt(line -> countCpus(line.substring(line.indexOf(':') + 1).trim()))
                .findFirst()
                .orElse(Runtime.getRuntime().availableProcessors());
    }

    static WatchedProcess parse(String text) throws IOException {
        String[] parts = text.split("=", 2);
        if (parts.length != 2 || !parts[0].matches("[\\w.-]+")) {
            throw new UsageException("--watch is '" + text + "': write NAME=PID");
        }
        int pid = Options.parsePositive("the process id of " + parts[0], parts[1]);
        if (!ProcessStat.isAlive(pid)) {
            throw new UsageException("--watch is '" + text + "': give the id of a process that is running");
        }
        return new WatchedProcess(parts[0], pid);
    }

    /** Counts a list such as {@code 0-3,8}. */
    static int countCpus(String list) {
        int count = 0;
        for (String range : list.split(",")) {
            String[] ends = range.split("-");
            count += Integer.parseInt(ends[ends.length - 1]) - Integer.parseInt(ends[0]) + 1;
        }
        return count;
    }

    void windowOpens() {
        atOpening = read();
    }

    void windowCloses() {
        atClosing = read();
    }

    /** Null if the process ended too soon. */
    Long cpuNanos() {
        return atOpening == null || atClosing == null ? null : atClosing - atOpening;
    }

    private Long read() {
        try {
            return ProcessStat.of(pid).cpuNanos();
        } catch (IOException e) {
            return null;
        }
    }
}
