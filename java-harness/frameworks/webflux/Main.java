package shop;

import io.netty.util.internal.ThreadExecutorMap;
import java.time.Duration;
import java.util.logging.LogManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.EnableWebFlux;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;
import truth.Connections;
import truth.Http;
import truth.Load;
import truth.Peer;
import truth.Truth;

/** Spring WebFlux on Reactor Netty. A request works on a scheduler, waits for a timer or another server, and works again. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        var context = new AnnotationConfigApplicationContext(Shop.class);
        var handler = new ReactorHttpHandlerAdapter(WebHttpHandlerBuilder.applicationContext(context).build());
        int port = HttpServer.create().host("127.0.0.1").protocol(HttpProtocol.HTTP11, HttpProtocol.H2C).handle(handler).bindNow().port();
        Http http = Http.withRoutes(port);
        http.usualLoad();
        Load.atOnce("GET /quotes/{id}", 50, http.get("/quotes/{id}", 200));
        Connections.pipeline(port);
        Connections.multiplex(port);
        Connections.abandon(port);
        Truth.finish();
    }

    @Configuration(proxyBeanMethods = false)
    @EnableWebFlux
    @RestController
    public static class Shop {
        private final WebClient quotes = WebClient.create("http://127.0.0.1:" + Peer.start());

        @GetMapping("/orders/{id}")
        public Mono<String> order() {
            return serve("orders");
        }

        @GetMapping("/carts/{id}")
        public Mono<String> cart() {
            return serve("carts");
        }

        @GetMapping("/lines/{id}")
        public Mono<String> line() {
            return serve("lines");
        }

        @GetMapping("/streams/{id}")
        public Mono<String> stream() {
            return serve("streams");
        }

        @GetMapping("/quotes/{id}")
        public Mono<String> quote() {
            Truth.Request request = Connections.begin("quotes");
            return quotes.get().retrieve().bodyToMono(String.class).map(quote -> request.work()).doOnNext(done -> request.end());
        }

        @GetMapping("/broken")
        public Mono<String> broken() {
            return Mono.error(new IllegalStateException("out of stock"));
        }

        @GetMapping("/abandoned")
        public Mono<String> abandoned() {
            Connections.ABANDONED.release();
            return Mono.<String>never().doOnCancel(Connections.ABANDONED::release);
        }

        /** After an answer from another thread than the event loop, Reactor Netty sometimes stops reading the connection. */
        private static Mono<String> serve(String kind) {
            Truth.Request request = Connections.begin(kind);
            return Mono.just(kind).publishOn(Schedulers.boundedElastic()).map(same -> request.work())
                    .delayElement(Duration.ofMillis(Connections.millis(kind)))
                    .map(done -> request.work()).publishOn(Schedulers.fromExecutor(ThreadExecutorMap.currentExecutor()))
                    .doOnNext(done -> request.end());
        }
    }
}
