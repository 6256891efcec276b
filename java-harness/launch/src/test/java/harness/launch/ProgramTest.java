package harness.launch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class ProgramTest {
    /** A server that only names a port. */
    static final class Idle {
        public static void main(String[] arguments) {
            Program.serve(arguments, options -> 4711);
        }
    }

    @TempDir
    Path folder;

    private final List<Process> started = new ArrayList<>();

    @AfterEach
    void endStarted() {
        started.forEach(Process::destroyForcibly);
    }

    @Test
    void aServerEndsWithItsInput() throws Exception {
        Process server = start("server", "--exit-on-eof");
        assertEquals("4711", await("server"));
        assertTrue(server.isAlive());
        server.getOutputStream().close();
        assertEquals(0, server.waitFor());
    }

    @Test
    void aServerEndsWithItsOwner() throws Exception {
        Process owner = start("owner");
        Process server = start("server", "--owner", await("owner.pid"));
        await("server");
        assertTrue(server.isAlive());
        owner.destroyForcibly();
        assertEquals(0, server.waitFor());
    }

    @Test
    void aServerEndsWithItsLifetime() throws Exception {
        assertEquals(3, start("server", "--lifetime", "1ms").waitFor());
    }

    @Test
    void wrongUsageWritesNoPortFile() throws Exception {
        assertEquals(2, start("server", "--unheard-of").waitFor());
        assertFalse(Files.exists(folder.resolve("server")));
    }

    private Process start(String portFile, String... options) throws IOException {
        List<String> command = new ArrayList<>(Arrays.asList(
                System.getProperty("java.home") + "/bin/java", "-Xmx16m", "-cp", System.getProperty("java.class.path"),
                Idle.class.getName(), "--port-file", folder.resolve(portFile).toString()));
        command.addAll(Arrays.asList(options));
        Process process = new ProcessBuilder(command).start();
        started.add(process);
        return process;
    }

    private String await(String file) throws IOException, InterruptedException {
        while (!Files.exists(folder.resolve(file))) {
            Thread.sleep(10);
        }
        return Files.readAllLines(folder.resolve(file)).get(0);
    }
}
