package sample.routes;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import harness.launch.Program;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;

/** Starts a container at each request for {@code /start/KIND}, and answers with its port. */
public final class Starter {
    private Starter() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> {
            HttpServer server = HttpServer.create(new InetSocketAddress(Program.LOOPBACK, 0), 0);
            server.createContext("/start/", Starter::start);
            server.start();
            return server.getAddress().getPort();
        });
    }

    private static void start(HttpExchange exchange) throws IOException {
        String answer;
        try {
            answer = String.valueOf(switch (exchange.getRequestURI().getPath().substring("/start/".length())) {
                case "tomcat" -> Containers.tomcat(false);
                case "tomcat-virtual" -> Containers.tomcat(true);
                case "jetty" -> Containers.jetty(false);
                case "jetty-virtual" -> Containers.jetty(true);
                case "jetty-core" -> Containers.jettyCore();
                default -> throw new IllegalArgumentException("no such container");
            });
        } catch (Exception e) {
            e.printStackTrace();
            answer = e.toString();
        }
        byte[] body = answer.getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(200, body.length);
        try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
        }
    }
}
