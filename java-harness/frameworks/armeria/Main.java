package shop;

import com.linecorp.armeria.common.HttpResponse;
import com.linecorp.armeria.server.Server;
import com.linecorp.armeria.server.ServerBuilder;
import com.linecorp.armeria.server.ServiceRequestContext;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import truth.Connections;
import truth.Http;
import truth.Truth;

/** Armeria. A request works on the event loop, and again after a delay on the executor for blocking tasks. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        ServerBuilder builder = Server.builder().http(new InetSocketAddress("127.0.0.1", 0)).requestTimeout(Duration.ofMinutes(5));
        Connections.KINDS.forEach(kind -> builder.service("/" + kind + "/{id}", (context, request) -> serve(context, kind)));
        builder.service("/broken", (context, request) -> {
            throw new IllegalStateException("out of stock");
        });
        Server server = builder.build();
        server.start().join();
        Http.withRoutes(server.activeLocalPort()).usualLoad();
        Connections.pipeline(server.activeLocalPort());
        Connections.multiplex(server.activeLocalPort());
        Truth.finish();
    }

    private static HttpResponse serve(ServiceRequestContext context, String kind) {
        Truth.Request request = Connections.begin(kind);
        request.work();
        CompletableFuture<HttpResponse> response = new CompletableFuture<>();
        Runnable finish = () -> {
            String text = request.work();
            request.end();
            response.complete(HttpResponse.of(text));
        };
        context.blockingTaskExecutor().schedule(finish, Connections.millis(kind), TimeUnit.MILLISECONDS);
        return HttpResponse.of(response);
    }
}
