package sample.httpserver;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import harness.launch.Program;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The JDK's HTTP server, with handlers that are lambdas, a method reference and a class. */
public final class NoteServer {
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    private NoteServer() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> start(options.positive("--threads", 0)));
    }

    private static int start(int threads) throws IOException {
        // Otherwise each body waits for the client's delayed acknowledgement of the headers.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress(Program.LOOPBACK, 0), 0);
        server.createContext("/health", exchange -> reply(exchange, 200, "ok"));
        server.createContext("/notes/", exchange -> {
            String id = exchange.getRequestURI().getPath().substring("/notes/".length());
            boolean known = id.matches("\\d+|[0-9a-f-]{36}");
            reply(exchange, known ? 200 : 404, known ? "note " + id : "no such note");
        }).getFilters().add(new GuardFilter());
        server.createContext("/fail", NoteServer::fail).getFilters().add(new GuardFilter());
        server.createContext("/crash", NoteServer::fail);
        server.createContext("/echo", new EchoHandler());
        server.createContext("/later", NoteServer::answerLater);
        server.createContext("/any/", exchange -> reply(exchange, 200, "ok"));
        server.createContext("/start", exchange -> reply(exchange, 200, String.valueOf(start(threads))));
        if (threads > 0) {
            server.setExecutor(Executors.newFixedThreadPool(threads));
        }
        server.start();
        return server.getAddress().getPort();
    }

    /** With no body, after 50 ms, and from another thread. */
    private static void answerLater(HttpExchange exchange) {
        TIMER.schedule(() -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
            return null;
        }, 50, TimeUnit.MILLISECONDS);
    }

    private static void fail(HttpExchange exchange) {
        throw new IllegalStateException("this handler always fails");
    }

    static void reply(HttpExchange exchange, int status, String line) throws IOException {
        byte[] body = (line + "\n").getBytes(StandardCharsets.UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain;charset=UTF-8");
        exchange.sendResponseHeaders(status, body.length);
        try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
        }
    }
}
