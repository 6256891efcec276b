package harness.launch;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** One reading of Linux's /proc/PID/stat. */
public final class ProcessStat {
    /** The kernel reports CPU time in hundredths of a second, whatever its own tick rate. */
    private static final long NANOS_PER_TICK = 10_000_000;

    /** The fields after the command's name, which may itself hold spaces and brackets. */
    private final String[] fields;

    ProcessStat(String line) {
        fields = line.substring(line.lastIndexOf(')') + 2).split(" ");
    }

    public static ProcessStat of(int pid) throws IOException {
        byte[] line = Files.readAllBytes(Paths.get("/proc/" + pid + "/stat"));
        return new ProcessStat(new String(line, StandardCharsets.ISO_8859_1));
    }

    public static int ownPid() throws IOException {
        return Integer.parseInt(Files.readSymbolicLink(Paths.get("/proc/self")).toString());
    }

    /** A process that has ended but has not been waited for counts as gone. */
    public static boolean isAlive(int pid) {
        try {
            return !of(pid).fields[0].equals("Z");
        } catch (IOException e) {
            // Reading also fails when this process is out of descriptors.
            return Files.exists(Paths.get("/proc/" + pid));
        }
    }

    boolean isRunnable() {
        return fields[0].equals("R");
    }

    int parent() {
        return Integer.parseInt(fields[1]);
    }

    /** User and system time of all threads, living and dead. */
    public long cpuNanos() {
        return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) * NANOS_PER_TICK;
    }
}
