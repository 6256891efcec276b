package truth;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Clients that share a connection among requests, or leave it. A server answers each of {@link #KINDS} with "done". */
public final class Connections {
    /** The first segments of the paths that take an id. */
    public static final List<String> KINDS = List.of("orders", "carts", "lines", "streams");
    /** The handler of /abandoned never answers. It releases this once when it starts, and once when its client has gone. */
    public static final Semaphore ABANDONED = new Semaphore(0);

    private static final Load.Answer OK = new Load.Answer(Truth.Outcome.OK, 200);

    private Connections() {}

    public static Truth.Request begin(String kind) {
        return Truth.begin("GET /" + kind + "/{id}");
    }

    /** How long the handler waits. */
    public static int millis(String kind) {
        return kind.equals("carts") ? Http.CART_MILLIS : Http.ORDER_MILLIS;
    }

    /** Ten requests on one connection, before any answer is read. */
    public static void pipeline(int port) throws Exception {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.ISO_8859_1));
            Load.atOnce("GET /lines/{id}", 10, number -> {
                send(socket, "/lines/" + (1000 + number));
                return () -> {
                    synchronized (in) {
                        skipPast(in, "HTTP/1.1 200");
                        skipPast(in, "done");
                    }
                    return OK;
                };
            });
        }
    }

    /** One request that upgrades its connection to HTTP/2, and then fifty at once on that connection. */
    public static void multiplex(int port) throws Exception {
        HttpClient client = HttpClient.newHttpClient();
        Load.Client stream = number -> {
            URI uri = URI.create("http://127.0.0.1:" + port + "/streams/" + (1000 + number));
            var pending = client.sendAsync(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
            return () -> {
                HttpResponse<String> response = pending.get();
                if (response.statusCode() != 200 || response.version() != HttpClient.Version.HTTP_2) {
                    throw new IllegalStateException(response + " by " + response.version());
                }
                return OK;
            };
        };
        Load.inTurn("GET /streams/{id}", 1, stream);
        Load.atOnce("GET /streams/{id}", 50, stream);
    }

    /** Requests whose client hangs up while the handler waits. */
    public static void abandon(int port) throws Exception {
        Load.inTurn("GET /abandoned", 3, number -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                send(socket, "/abandoned");
                ABANDONED.acquire();
            }
            return () -> {
                ABANDONED.acquire();
                return new Load.Answer(Truth.Outcome.CLIENT_ERROR, 499);
            };
        });
    }

    public static void send(Socket socket, String path) throws IOException {
        byte[] request = ("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n").getBytes(StandardCharsets.ISO_8859_1);
        synchronized (socket) {
            socket.getOutputStream().write(request);
        }
    }

    private static void skipPast(BufferedReader in, String text) throws IOException {
        for (int matched = 0; matched < text.length(); ) {
            int next = in.read();
            if (next < 0) {
                throw new IOException("the server closed the connection before " + text);
            }
            matched = next == text.charAt(matched) ? matched + 1 : next == text.charAt(0) ? 1 : 0;
        }
    }
}
