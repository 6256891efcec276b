package sample.catalog;

import harness.launch.Options;
import harness.launch.Program;
import io.netty.util.internal.ThreadExecutorMap;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.context.WebServerApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A catalog on WebFlux. It does little beside the framework's own work, which is the hardest case for a tracer. */
@SpringBootApplication
@RestController
public class CatalogApplication {
    private static final int PAGE = 20;
    private static final List<Item> ITEMS =
            IntStream.rangeClosed(1, 500).mapToObj(id -> new Item(id, "Item " + id, 100 + id * 7, List.of("new", "sale"))).toList();

    public record Item(int id, String name, int cents, List<String> tags) {}

    public record Stock(Item item, int count) {}

    public static void main(String[] arguments) {
        Program.serve(arguments, CatalogApplication::start);
    }

    private static int start(Options options) {
        String[] settings = {
            "--spring.main.banner-mode=off",
            "--logging.level.root=" + (options.flag("--verbose") ? "info" : "warn"),
            "--server.address=" + Program.LOOPBACK,
            "--server.port=0",
        };
        options.rejectUnknown();
        return ((WebServerApplicationContext) SpringApplication.run(CatalogApplication.class, settings)).getWebServer().getPort();
    }

    @GetMapping("/items/{id}")
    public Mono<Item> item(@PathVariable int id) {
        return Mono.fromSupplier(() -> ITEMS.get(id - 1));
    }

    @GetMapping("/items")
    public Flux<Item> page(@RequestParam int page) {
        return Flux.fromIterable(ITEMS.subList(page * PAGE, (page + 1) * PAGE));
    }

    /**
     * It passes through a worker and a timer, as a call to another service would. It answers on its event loop, since
     * after an answer from another thread Reactor Netty sometimes stops reading the connection, traced or not.
     */
    @GetMapping("/items/{id}/stock")
    public Mono<Stock> stock(@PathVariable int id) {
        return item(id).subscribeOn(Schedulers.boundedElastic()).delayElement(Duration.ofMillis(1))
                .publishOn(Schedulers.fromExecutor(ThreadExecutorMap.currentExecutor())).map(item -> new Stock(item, id % 9));
    }
}
