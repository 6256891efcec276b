package shop;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.h2.tools.Server;
import truth.Http;
import truth.Load;
import truth.Truth;

/** The limits and the waits that need no library but a JDBC driver. The server has 9 threads. */
public final class Main {
    private static final int MILLIS = 20;
    private static final Semaphore PERMITS = new Semaphore(2);
    private static final ExecutorService WORKERS = Executors.newFixedThreadPool(3);

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        int port = Server.createTcpServer("-tcpPort", "0", "-ifNotExists").start().getPort();
        Connection database = DriverManager.getConnection("jdbc:h2:tcp://127.0.0.1:" + port + "/mem:shop;LAZY_QUERY_EXECUTION=1");
        // Only a query of deterministic functions is run as its rows are fetched.
        database.createStatement().execute("create alias slowly deterministic for 'shop.Main.slowly'");
        FileChannel journal = FileChannel.open(
                Files.createTempFile("journal", null), StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);

        Map<String, Callable<?>> routes = new LinkedHashMap<>();
        routes.put("/semaphore", Main::withPermit);
        routes.put("/executor", () -> WORKERS.submit(() -> slowly(0)).get());
        routes.put("/result", Main::awaitResult);
        routes.put("/interrupted", Main::sleepAfterAnInterrupt);
        routes.put("/fetch", () -> fetch(database));
        routes.put("/settings", () -> {
            database.setReadOnly(false);
            return database.isValid(1) && database.getTransactionIsolation() != 0;
        });
        routes.put("/force", () -> {
            journal.write(ByteBuffer.allocate(4096), 0);
            journal.force(true);
            return null;
        });

        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 50);
        server.setExecutor(Executors.newFixedThreadPool(9));
        routes.forEach((path, call) -> server.createContext(path, exchange -> {
            try (exchange) {
                call.call();
                exchange.sendResponseHeaders(204, -1);
            } catch (Exception error) {
                throw new IOException(error);
            }
        }));
        server.start();
        Http http = Http.withPaths(server.getAddress().getPort());
        for (String path : routes.keySet()) {
            Load.inTurn("GET " + path, 10, http.get(path, 204));
        }
        Load.atOnce("GET /semaphore", 8, http.get("/semaphore", 204));
        Load.atOnce("GET /executor", 8, http.get("/executor", 204));
        Truth.finish();
    }

    /** The database calls it too. */
    public static int slowly(int value) throws InterruptedException {
        Thread.sleep(MILLIS);
        return value;
    }

    private static int withPermit() throws InterruptedException {
        PERMITS.acquire();
        try {
            return slowly(0);
        } finally {
            PERMITS.release();
        }
    }

    /** Such a task's timed wait parks with no blocker. */
    private static Object awaitResult() throws Exception {
        try {
            return ForkJoinTask.adapt(() -> 0).get(MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException neverRun) {
            return null;
        }
    }

    private static int sleepAfterAnInterrupt() throws InterruptedException {
        Thread.currentThread().interrupt();
        try {
            Thread.sleep(1000);
            return 0;
        } catch (InterruptedException expected) {
            return slowly(0);
        }
    }

    /** The first row comes with the statement, and each of the others is asked for. */
    private static int fetch(Connection database) throws SQLException {
        try (Statement statement = database.createStatement()) {
            statement.setFetchSize(1);
            ResultSet rows = statement.executeQuery("select case when x > 2 then slowly(x) end from system_range(1, 4)");
            int count = 0;
            while (rows.next()) {
                count++;
            }
            return count;
        }
    }
}
