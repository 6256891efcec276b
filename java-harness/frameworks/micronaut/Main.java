package shop;

import io.micronaut.context.ApplicationContext;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.runtime.server.EmbeddedServer;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.time.Duration;
import java.util.Map;
import reactor.core.publisher.Mono;
import truth.Connections;
import truth.Http;
import truth.Truth;

/** Micronaut. An order blocks a thread of another executor, and a cart is reactive. */
@Controller
public class Main {
    public static void main(String[] arguments) throws Exception {
        Map<String, Object> settings = Map.of("micronaut.server.host", "127.0.0.1", "micronaut.server.port", -1);
        int port = ApplicationContext.run(EmbeddedServer.class, settings).getPort();
        Http.withRoutes(port).usualLoad();
        Connections.pipeline(port);
        Truth.finish();
    }

    @Get("/orders/{id}{?page}")
    @ExecuteOn(TaskExecutors.BLOCKING)
    public String order(String id, @io.micronaut.core.annotation.Nullable String page) throws InterruptedException {
        Truth.Request request = Truth.begin(Http.ORDER);
        String text = request.work();
        Thread.sleep(Http.ORDER_MILLIS);
        request.end();
        return text;
    }

    @Get("/carts/{id}")
    public Mono<String> cart(String id) {
        return later("carts");
    }

    @Get("/lines/{id}")
    public Mono<String> line(String id) {
        return later("lines");
    }

    @Get("/broken")
    public String broken() {
        throw new IllegalStateException("out of stock");
    }

    private static Mono<String> later(String kind) {
        Truth.Request request = Connections.begin(kind);
        return Mono.delay(Duration.ofMillis(Connections.millis(kind))).map(tick -> request.work()).doOnNext(done -> request.end());
    }
}
