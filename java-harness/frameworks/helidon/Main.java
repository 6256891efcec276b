package shop;

import io.helidon.webserver.WebServer;
import io.helidon.webserver.http.Handler;
import java.util.logging.LogManager;
import truth.Http;
import truth.Load;
import truth.Truth;

/** Helidon 4, on virtual threads. Lines are a service whose own path has a variable. */
public final class Main {
    private static final String LINE = "GET /shops/{shop}/lines/{id}";

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        Handler broken = (request, response) -> {
            throw new IllegalStateException("out of stock");
        };
        WebServer server = WebServer.builder()
                .host("127.0.0.1")
                .routing(routes -> routes
                        .get("/orders/{id}", serve(Http.ORDER, Http.ORDER_MILLIS))
                        .get("/carts/{id}", serve(Http.CART, Http.CART_MILLIS))
                        .get("/broken", broken)
                        .register("/shops/{shop}", rules -> rules.get("/lines/{id}", serve(LINE, 1))))
                .build()
                .start();
        Http http = Http.withRoutes(server.port());
        Load.run(arguments, http.get("/nowhere", 404), () -> {
            http.usualLoad();
            Load.inTurn(LINE, 5, http.get("/shops/north/lines/{id}", 200));
        });
    }

    private static Handler serve(String transaction, int millis) {
        return (ignored, response) -> {
            Truth.Request request = Truth.begin(transaction);
            request.work();
            Thread.sleep(millis);
            String text = request.work();
            request.end();
            response.send(text);
        };
    }
}
