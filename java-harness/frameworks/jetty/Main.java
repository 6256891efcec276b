package shop;

import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.http.pathmap.UriTemplatePathSpec;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.PathMappingsHandler;
import org.eclipse.jetty.util.Callback;
import truth.Http;
import truth.Load;
import truth.Truth;

/** Jetty 12's handlers, with no servlets. The work goes through Jetty's pool and its scheduler. */
public final class Main {
    private static final String UPLOAD = "POST /uploads/{id}";
    private static final String RECEIPT = "GET /receipts/{id}";

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        PathMappingsHandler routes = new PathMappingsHandler();
        add(routes, "/orders/{id}", serve(Http.ORDER, Http.ORDER_MILLIS));
        add(routes, "/carts/{id}", serve(Http.CART, Http.CART_MILLIS));
        add(routes, "/uploads/{id}", Main::upload);
        add(routes, "/receipts/{id}", Main::receipt);
        add(routes, "/broken", (request, response, done) -> {
            throw new IllegalStateException("out of stock");
        });
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        ((ServerConnector) server.getConnectors()[0]).setAcceptQueueSize(Load.CROWD);
        server.setHandler(routes);
        server.start();
        Http http = Http.withRoutes(server.getURI().getPort());
        http.usualLoad();
        Load.inTurn(UPLOAD, 5, http.request("POST", "/uploads/{id}", "x".repeat(1_000_000), 200));
        Load.inTurn(RECEIPT, 3, http.get("/receipts/{id}", 200));
        Truth.finish();
    }

    private static void add(PathMappingsHandler routes, String template, Request.Handler handler) {
        routes.addMapping(new UriTemplatePathSpec(template), new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback done) throws Exception {
                return handler.handle(request, response, done);
            }
        });
    }

    private static Request.Handler serve(String transaction, int millis) {
        return (request, response, done) -> {
            Truth.Request truth = Truth.begin(transaction);
            request.getContext().execute(() -> {
                truth.work();
                Runnable later = () -> answer(truth, response, done);
                request.getComponents().getScheduler().schedule(later, millis, TimeUnit.MILLISECONDS);
            });
            return true;
        };
    }

    private static boolean upload(Request request, Response response, Callback done) {
        Truth.Request truth = Truth.begin(UPLOAD);
        Content.Source.consumeAll(request, Callback.from(() -> answer(truth, response, done), done::failed));
        return true;
    }

    /** Most of its work comes after its last byte, and so is in its CPU time but not in its wall time. */
    private static boolean receipt(Request request, Response response, Callback done) throws InterruptedException {
        Truth.Request truth = Truth.begin(RECEIPT);
        Thread.sleep(Http.ORDER_MILLIS);
        answer(truth, response, done);
        for (int i = 0; i < 20; i++) {
            truth.work();
        }
        return true;
    }

    private static void answer(Truth.Request truth, Response response, Callback done) {
        String text = truth.work();
        truth.end();
        Content.Sink.write(response, true, text, done);
    }
}
