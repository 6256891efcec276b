package harness.load;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import harness.launch.Options;
import harness.launch.Program;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class LoadGeneratorTest {
    private static final long SLOW_MILLIS = 20;
    private static final int BODY_BYTES = 20_000;

    private final Map<String, Long> served = new ConcurrentHashMap<>();
    private HttpServer server;

    @BeforeEach
    void startServer() throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(Program.LOOPBACK, 0), 0);
        server.createContext("/", this::serve);
        server.start();
    }

    @AfterEach
    void stopServer() {
        server.stop(0);
    }

    @Test
    void countsEqualTheServers() throws Exception {
        Result result = run("--users 5 --warmup 100ms --requests 200 --get plain=1:/plain --get chunked=1:/chunked"
                + " --get closing=1:/closing --get missing=1:/missing");
        Map<String, Long> sent = new TreeMap<>();
        result.transactions.forEach((name, tally) -> sent.put(name, tally.sent));
        assertEquals(served, sent);
        assertEquals(200, result.total.measured());
        assertEquals(served.get("missing"), result.total.errors);
    }

    @Test
    void anOpenLoadCountsTheWaitForAFreeUser() throws Exception {
        // All ten are due at once, so the last waits for the nine before it.
        Result result = run("--users 1 --rate 1000000 --requests 10 --get slow=1:/slow");
        assertTrue(result.total.responses.percentile(100) > TimeUnit.MILLISECONDS.toNanos(9 * SLOW_MILLIS));
    }

    @Test
    void aFileEndsTheRunAndEveryResponseIsListed(@TempDir Path folder) throws Exception {
        Path end = folder.resolve("end");
        Path list = folder.resolve("responses");
        server.createContext("/last", exchange -> {
            Files.write(end, new byte[0]);
            serve(exchange);
        });
        long before = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
        Result result = run("--users 2 --duration 10m --until " + end + " --get last=1:/last");
        ResponseLog.write(result.responses, list);
        List<String> lines = Files.readAllLines(list);
        assertEquals(served.get("last"), lines.size());
        assertTrue(lines.stream().allMatch(line -> Long.parseLong(line.split(" ")[0]) >= before));
        long longest = lines.stream().mapToLong(line -> Long.parseLong(line.split(" ")[1])).max().getAsLong();
        assertEquals(result.total.responses.percentile(100), longest);
    }

    @Test
    void aFileOfRequestsIsEscapedButForItsRange(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("requests");
        Files.write(file, "\ufeff# A comment\r\n\r\nask=1:/a {<b>}\r\n\t{7..7} \r\n".getBytes(StandardCharsets.UTF_8));
        run("--users 1 --requests 3 --get-file " + file);
        assertEquals(Collections.singletonMap("a {<b>} 7", 3L), served);
    }

    private Result run(String options) throws IOException, InterruptedException {
        String line = options + " --port " + server.getAddress().getPort();
        return LoadGenerator.run(new Plan(new Options(line.split(" "))));
    }

    private void serve(HttpExchange exchange) throws IOException {
        String name = exchange.getRequestURI().getPath().substring(1);
        served.merge(name, 1L, Long::sum);
        if (name.equals("closing")) {
            exchange.getResponseHeaders().set("Connection", "close");
        }
        try {
            Thread.sleep(name.equals("slow") ? SLOW_MILLIS : 0);
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
        exchange.sendResponseHeaders(name.equals("missing") ? 404 : 200, name.equals("chunked") ? 0 : BODY_BYTES);
        exchange.getResponseBody().write(new byte[BODY_BYTES]);
        exchange.close();
    }
}
