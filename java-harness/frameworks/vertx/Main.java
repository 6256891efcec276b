package shop;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.LogManager;
import truth.Connections;
import truth.Http;
import truth.Load;
import truth.Peer;
import truth.Truth;

/** Vert.x Web, 4 or 5. A request works in a consumer of the event bus, waits for a timer, and works again in blocking code. */
public final class Main {
    private static final Vertx VERTX = Vertx.vertx();
    private static final Map<String, Truth.Request> SENT = new ConcurrentHashMap<>();

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        Context context = VERTX.getOrCreateContext();
        context.runOnContext(none -> VERTX.eventBus().<String>consumer("work", message -> message.reply(SENT.remove(message.body()).work())));
        Router router = Router.router(VERTX);
        router.route().handler(RoutingContext::next);
        Connections.KINDS.forEach(kind -> router.get("/" + kind + "/:id").handler(routing -> serve(routing, kind)));
        router.get("/broken").handler(routing -> routing.fail(new IllegalStateException("out of stock")));
        router.get("/abandoned").handler(routing -> {
            routing.response().closeHandler(closed -> Connections.ABANDONED.release());
            Connections.ABANDONED.release();
        });
        router.route("/shops/:id/*").subRouter(quotes());
        int port = VERTX.createHttpServer().requestHandler(router).listen(0, "127.0.0.1")
                .toCompletionStage().toCompletableFuture().get().actualPort();
        Http http = Http.withRoutes(port);
        http.usualLoad();
        Load.atOnce("GET /shops/{id}/quote", 20, http.get("/shops/{id}/quote", 200));
        Connections.pipeline(port);
        Connections.multiplex(port);
        Connections.abandon(port);
        Truth.finish();
    }

    /** Its requests wait for the five connections of a client. */
    private static Router quotes() {
        int peer = Peer.start();
        var client = VERTX.createHttpClient();
        Router router = Router.router(VERTX);
        router.get("/quote").handler(routing -> {
            Truth.Request request = Truth.begin("GET /shops/{id}/quote");
            client.request(HttpMethod.GET, peer, "127.0.0.1", "/").compose(call -> call.send().compose(answer -> answer.body()))
                    .onSuccess(quote -> answer(routing, request, request.work()));
        });
        return router;
    }

    private static void serve(RoutingContext routing, String kind) {
        Truth.Request request = Connections.begin(kind);
        String name = UUID.randomUUID().toString();
        SENT.put(name, request);
        VERTX.eventBus().request("work", name).onSuccess(reply -> VERTX.setTimer(Connections.millis(kind),
                timer -> VERTX.executeBlocking(request::work).onSuccess(done -> answer(routing, request, done))));
    }

    private static void answer(RoutingContext routing, Truth.Request request, String text) {
        request.end();
        routing.end(text);
    }
}
