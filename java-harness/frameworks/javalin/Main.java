package shop;

import io.javalin.Javalin;
import io.javalin.http.Context;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import truth.Http;
import truth.Truth;

/** Javalin, which is one servlet on Jetty. A future gives the answer. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        Javalin server = Javalin.create(config -> {
            config.routes.before(context -> context.header("Server", "shop"));
            config.routes.after("/orders/*", context -> context.header("Cache-Control", "no-store"));
            config.routes.get("/orders/{id}", context -> serve(context, Http.ORDER, Http.ORDER_MILLIS));
            config.routes.get("/carts/{id}", context -> serve(context, Http.CART, Http.CART_MILLIS));
            config.routes.get("/broken", context -> {
                throw new IllegalStateException("out of stock");
            });
        });
        Http.withRoutes(server.start("127.0.0.1", 0).port()).usualLoad();
        Truth.finish();
    }

    private static void serve(Context context, String transaction, int millis) {
        Truth.Request request = Truth.begin(transaction);
        request.work();
        Executor later = CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run);
        Runnable answer = () -> {
            context.result(request.work());
            request.end();
        };
        context.future(() -> CompletableFuture.runAsync(answer, later));
    }
}
