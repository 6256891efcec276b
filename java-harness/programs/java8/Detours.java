import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** Requests that do not go the straight way. The argument picks which. */
public final class Detours {
    private static final Runnable SHARED = Detours::sharedTask;
    private static final CountDownLatch SHARED_DONE = new CountDownLatch(1);

    private Detours() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "interrupted":
                try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                    silent.setSoTimeout(300);
                    interrupted(silent);
                }
                break;
            case "rejected":
                ExecutorService closed = Executors.newSingleThreadExecutor();
                closed.shutdown();
                rejected(closed);
                ExecutorService open = Executors.newSingleThreadExecutor();
                open.execute(SHARED);
                SHARED_DONE.await();
                open.shutdown();
                break;
            default:
                answerLater();
        }
    }

    static void interrupted(ServerSocket silent) throws IOException {
        Thread.currentThread().interrupt();
        try {
            Thread.sleep(10_000);
        } catch (InterruptedException expected) {
            try {
                silent.accept().close();
            } catch (SocketTimeoutException alsoExpected) {
                System.out.println("nobody came");
            }
        }
    }

    static void rejected(Executor closed) {
        try {
            closed.execute(SHARED);
        } catch (RejectedExecutionException expected) {
            System.out.println("rejected");
        }
    }

    static void sharedTask() {
        SHARED_DONE.countDown();
    }

    static void answerLater() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1);
        ExecutorService later = Executors.newSingleThreadExecutor();
        server.createContext("/", exchange -> later.execute(() -> fail(exchange)));
        server.start();
        URI uri = new URI("http", null, "127.0.0.1", server.getAddress().getPort(), "/later", null, null);
        System.out.println(((HttpURLConnection) uri.toURL().openConnection()).getResponseCode());
        later.shutdown();
        later.awaitTermination(1, TimeUnit.MINUTES);
        server.stop(0);
    }

    static void fail(HttpExchange exchange) {
        try {
            Thread.sleep(300);
            exchange.sendResponseHeaders(500, -1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            exchange.close();
        }
    }
}
