package harness.launch;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Runs a program of the harness so that it cannot be left behind, whether it starts well or badly. */
public final class Program {
    /** The only address that anything here binds or connects to. */
    public static final String LOOPBACK = "127.0.0.1";

    /** A program that ends by itself. */
    public interface Task {
        /** Returns the exit code. */
        int run(Options options) throws Exception;
    }

    /** A program that listens until it is stopped. */
    public interface Server {
        /** Returns the port, once requests to it will be answered. */
        int start(Options options) throws Exception;
    }

    /** A program that makes its own requests. */
    public interface Driver {
        void drive(int count) throws Exception;
    }

    private Program() {}

    /** Exits with the task's code, with 2 after wrong usage, or with 1 after a failure. */
    public static void run(String[] arguments, Task task) {
        int code;
        try {
            Options options = new Options(arguments);
            Watchdog.start(options);
            Logger.getLogger("").setLevel(options.flag("--verbose") ? Level.INFO : Level.WARNING);
            code = task.run(options);
        } catch (UsageException e) {
            System.err.println("error: " + e.getMessage());
            code = 2;
        } catch (Exception | LinkageError e) {
            e.printStackTrace();
            code = 1;
        }
        System.exit(code);
    }

    /** Runs the driver with the {@code --count} given, and exits. */
    public static void drive(String[] arguments, Driver driver) {
        run(arguments, options -> {
            int count = options.positive("--count", 10);
            options.rejectUnknown();
            driver.drive(count);
            Idle.await(5, 3, Integer.MAX_VALUE);
            return 0;
        });
    }

    /** Starts the server, then writes its process id to FILE.pid and its port to the {@code --port-file} FILE. */
    public static void serve(String[] arguments, Server server) {
        run(arguments, options -> {
            Path portFile = Paths.get(options.required("--port-file")).toAbsolutePath();
            if (!Files.isDirectory(portFile.getParent())) {
                throw new UsageException("--port-file is in " + portFile.getParent() + ": create that folder first");
            }
            int port = server.start(options);
            options.rejectUnknown();
            publish(Paths.get(portFile + ".pid"), ProcessStat.ownPid());
            publish(portFile, port);
            Thread.sleep(Long.MAX_VALUE);
            return 0;
        });
    }

    /** Writes by renaming, so that whoever sees the file sees all of it. */
    private static void publish(Path file, int number) throws IOException {
        Path draft = Paths.get(file + ".tmp");
        Files.write(draft, (number + "\n").getBytes(StandardCharsets.US_ASCII));
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
