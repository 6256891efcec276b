package shop;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import truth.Http;
import truth.Load;
import truth.Truth;

/** The JDK's own server. A timer sends the answers. */
public final class Main {
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), Load.CROWD);
        server.createContext("/orders", exchange -> serve(exchange, Http.ORDER, Http.ORDER_MILLIS));
        server.createContext("/carts", exchange -> serve(exchange, Http.CART, Http.CART_MILLIS));
        server.createContext("/broken", exchange -> answer(exchange, 500));
        server.createContext("/", exchange -> answer(exchange, 404));
        server.start();
        Http.withPaths(server.getAddress().getPort()).usualLoad();
        Truth.finish();
    }

    private static void serve(HttpExchange exchange, String transaction, int millis) {
        Truth.Request request = Truth.begin(transaction);
        request.work();
        Callable<Void> later = () -> {
            request.work();
            request.end();
            answer(exchange, 200);
            return null;
        };
        TIMER.schedule(later, millis, TimeUnit.MILLISECONDS);
    }

    private static void answer(HttpExchange exchange, int status) throws IOException {
        exchange.sendResponseHeaders(status, -1);
        exchange.close();
    }
}
