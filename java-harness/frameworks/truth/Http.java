package truth;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** An HTTP/1.1 client on loopback that keeps its connections alive. It uses plain sockets, so it runs no hooked library. */
public final class Http {
    /** The routes of {@link #usualLoad}. */
    public static final String ORDER = "GET /orders/{id}";
    public static final String CART = "GET /carts/{id}";
    public static final String BROKEN = "GET /broken";
    /** How long the handlers of orders and carts wait between their work and their answer. */
    public static final int ORDER_MILLIS = 30;
    public static final int CART_MILLIS = 500;

    private final int port;
    private final boolean routed;
    private final Queue<Socket> idle = new ConcurrentLinkedQueue<>();

    private Http(int port, boolean routed) {
        this.port = port;
        this.routed = routed;
    }

    /** Its ids are words, so only a route can name the requests. */
    public static Http withRoutes(int port) {
        return new Http(port, true);
    }

    /** Its ids are numbers, for a server that has no routes. */
    public static Http withPaths(int port) {
        return new Http(port, false);
    }

    /** Orders in turn, a crowd of carts, requests that fail, and requests for what is not there. */
    public void usualLoad() throws Exception {
        Load.inTurn(ORDER, 20, get("/orders/{id}", 200));
        Load.atOnce(CART, Load.CROWD, get("/carts/{id}", 200));
        Load.inTurn(BROKEN, 5, get("/broken", 500));
        Load.inTurn("(not found)", 3, get("/nowhere", 404));
    }

    public Load.Client get(String path, int status) {
        return request("GET", path, "", status);
    }

    /** Any other status than the given one ends the program. An id takes the place of <code>{id}</code>. */
    public Load.Client request(String verb, String path, String body, int status) {
        return number -> {
            // A few words would pass for fixed parts of a path.
            String id = routed ? "kind" + (char) ('g' + number % 3) : Integer.toString(1000 + number);
            Socket kept = idle.poll();
            Socket socket = kept != null ? kept : new Socket(InetAddress.getLoopbackAddress(), port);
            String length = body.isEmpty() ? "" : "Content-Length: " + body.length() + "\r\n";
            String text = verb + " " + path.replace("{id}", id) + " HTTP/1.1\r\nHost: localhost\r\n" + length + "\r\n" + body;
            socket.getOutputStream().write(text.getBytes(StandardCharsets.ISO_8859_1));
            return () -> {
                int given = read(socket);
                if (given != status) {
                    throw new IllegalStateException(verb + " " + path + " gave " + given + ", not " + status);
                }
                Truth.Outcome failure = status >= 500 ? Truth.Outcome.ERROR : Truth.Outcome.CLIENT_ERROR;
                return new Load.Answer(status >= 400 ? failure : Truth.Outcome.OK, status);
            };
        };
    }

    /** Reads a response to its last byte, and gives its status. */
    private int read(Socket socket) throws IOException {
        InputStream in = new BufferedInputStream(socket.getInputStream());
        int status = Integer.parseInt(line(in).split(" ")[1]);
        int length = status == 204 || status == 304 ? 0 : -1;
        boolean chunked = false;
        boolean closes = false;
        for (String header = line(in); !header.isEmpty(); header = line(in)) {
            chunked |= header.equals("transfer-encoding: chunked");
            closes |= header.equals("connection: close");
            if (header.startsWith("content-length:")) {
                length = Integer.parseInt(header.substring(header.indexOf(':') + 1).trim());
            }
        }
        if (chunked) {
            do {
                length = Integer.parseInt(line(in), 16);
                in.skipNBytes(length + 2);
            } while (length > 0);
        } else if (length >= 0) {
            in.skipNBytes(length);
        } else {
            in.readAllBytes();
            closes = true;
        }
        // Servers may close a connection after a failure without saying so.
        if (closes || status >= 500) {
            socket.close();
        } else {
            idle.add(socket);
        }
        return status;
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("the server closed the connection");
            }
            line.append((char) next);
        }
        return line.toString().trim().toLowerCase(Locale.ROOT);
    }
}
