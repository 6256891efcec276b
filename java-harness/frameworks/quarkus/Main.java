package shop;

import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import io.smallrye.common.annotation.NonBlocking;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.time.Duration;
import truth.Connections;
import truth.Http;
import truth.Truth;

/** Quarkus REST. An order blocks a worker, and a cart begins on an event loop and waits for Mutiny's timer. */
@QuarkusMain
public class Main implements QuarkusApplication {
    @Override
    public int run(String... arguments) throws Exception {
        int port = Integer.getInteger("quarkus.http.port");
        Http.withRoutes(port).usualLoad();
        Connections.pipeline(port);
        Truth.finish();
        return 0;
    }

    /** Its route joins the class's path and the method's. */
    @Path("/orders")
    public static class Blocking {
        @GET
        @Path("{id}")
        public String order() throws InterruptedException {
            Truth.Request request = Truth.begin(Http.ORDER);
            require(Context.isOnWorkerThread());
            String text = request.work();
            Thread.sleep(Http.ORDER_MILLIS);
            request.end();
            return text;
        }
    }

    @Path("/")
    @NonBlocking
    public static class Reactive {
        @GET
        @Path("/carts/{id}")
        public Uni<String> cart() {
            return later("carts");
        }

        @GET
        @Path("/lines/{id}")
        public Uni<String> line() {
            return later("lines");
        }

        @GET
        @Path("/broken")
        public String broken() {
            throw new IllegalStateException("out of stock");
        }
    }

    private static Uni<String> later(String kind) {
        Truth.Request request = Connections.begin(kind);
        require(Context.isOnEventLoopThread());
        Uni<String> due = Uni.createFrom().item(kind).onItem().delayIt().by(Duration.ofMillis(Connections.millis(kind)));
        return due.map(tick -> request.work()).invoke(request::end);
    }

    private static void require(boolean isOnItsThread) {
        if (!isOnItsThread) {
            throw new AssertionError("the resource runs on " + Thread.currentThread());
        }
    }
}
