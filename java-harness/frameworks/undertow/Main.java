package shop;

import io.undertow.Handlers;
import io.undertow.Undertow;
import io.undertow.server.HttpHandler;
import io.undertow.server.HttpServerExchange;
import io.undertow.util.SameThreadExecutor;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogManager;
import truth.Http;
import truth.Load;
import truth.Truth;

/** Undertow's own handlers. A worker does half of the work, and the I/O thread's timer the rest. */
public final class Main {
    private static final String UPLOAD = "POST /shop/uploads/{id}";

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        HttpHandler routes = Handlers.routing()
                .get("/orders/{id}", exchange -> exchange.dispatch(serve(Http.ORDER, Http.ORDER_MILLIS)))
                .get("/carts/{id}", exchange -> exchange.dispatch(serve(Http.CART, Http.CART_MILLIS)))
                .get("/broken", exchange -> {
                    throw new IllegalStateException("out of stock");
                });
        HttpHandler root = Handlers.path(routes).addPrefixPath("/shop", Handlers.routing().post("/uploads/{id}", Main::upload));
        Undertow server = Undertow.builder().addHttpListener(0, "127.0.0.1").setHandler(root).build();
        server.start();
        Http http = Http.withRoutes(((InetSocketAddress) server.getListenerInfo().get(0).getAddress()).getPort());
        Load.run(arguments, http.get("/nowhere", 404), () -> {
            http.usualLoad();
            Load.inTurn(UPLOAD, 5, http.request("POST", "/shop/uploads/{id}", "x".repeat(1_000_000), 200));
        });
    }

    private static HttpHandler serve(String transaction, int millis) {
        return exchange -> {
            Truth.Request request = Truth.begin(transaction);
            request.work();
            Runnable later = () -> answer(exchange, request);
            exchange.dispatch(
                    SameThreadExecutor.INSTANCE,
                    () -> exchange.getIoThread().executeAfter(later, millis, TimeUnit.MILLISECONDS));
        };
    }

    private static void upload(HttpServerExchange exchange) {
        Truth.Request request = Truth.begin(UPLOAD);
        exchange.getRequestReceiver().receiveFullBytes((same, body) -> answer(exchange, request));
    }

    private static void answer(HttpServerExchange exchange, Truth.Request request) {
        String text = request.work();
        request.end();
        exchange.getResponseSender().send(text);
    }
}
