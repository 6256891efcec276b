package shop;

import io.undertow.Undertow;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.container.AsyncResponse;
import jakarta.ws.rs.container.Suspended;
import jakarta.ws.rs.core.Application;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogManager;
import org.jboss.resteasy.plugins.server.undertow.UndertowJaxrsServer;
import truth.Http;
import truth.Load;
import truth.Truth;

/** RESTEasy, as a servlet on Undertow. Carts are asynchronous, and lines are a subresource. */
@Path("/")
public final class Main {
    private static final String LINE = "GET /shops/{shop}/lines/{id}";
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        new UndertowJaxrsServer().start(Undertow.builder().addHttpListener(port, "127.0.0.1")).deploy(new Shop());
        Http http = Http.withRoutes(port);
        http.usualLoad();
        Load.inTurn(LINE, 5, http.get("/shops/north/lines/{id}", 200));
        Truth.finish();
    }

    @GET
    @Path("orders/{id}")
    public String order() throws InterruptedException {
        Truth.Request request = Truth.begin(Http.ORDER);
        String text = request.work();
        Thread.sleep(Http.ORDER_MILLIS);
        request.end();
        return text;
    }

    @GET
    @Path("carts/{id: [a-z]+}")
    public void cart(@Suspended AsyncResponse response) {
        Truth.Request request = Truth.begin(Http.CART);
        Runnable answer = () -> {
            String text = request.work();
            request.end();
            response.resume(text);
        };
        TIMER.schedule(answer, Http.CART_MILLIS, TimeUnit.MILLISECONDS);
    }

    @GET
    @Path("broken")
    public String broken() {
        throw new IllegalStateException("out of stock");
    }

    @Path("shops/{shop}")
    public Lines lines() {
        return new Lines();
    }

    public static final class Lines {
        @GET
        @Path("lines/{id}")
        public String line() {
            return "a line";
        }
    }

    public static final class Shop extends Application {
        @Override
        public Set<Class<?>> getClasses() {
            return Set.of(Main.class);
        }
    }
}
