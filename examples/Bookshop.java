import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;

/** The tutorial's server: {@code java Bookshop PORT}. With port 0 it takes a free one. */
public final class Bookshop {
    private static final int BOOKS = 20_000;

    private final String[] titles = new String[BOOKS];
    private final Ledger ledger = new Ledger();

    /** Takes one order at a time. The sleep stands for a write to a disk. */
    static final class Ledger {
        private int orders;

        synchronized int add() {
            try {
                Thread.sleep(10);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            return ++orders;
        }
    }

    private Bookshop() {
        for (int i = 0; i < BOOKS; i++) {
            titles[i] = "Volume " + Integer.toString(i * 7919, 36);
        }
    }

    public static void main(String[] args) throws IOException {
        if (args.length != 1) {
            System.err.println("usage: java Bookshop PORT");
            System.exit(2);
        }
        System.setProperty("sun.net.httpserver.nodelay", "true");
        Bookshop shop = new Bookshop();
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 200);
        server.createContext("/books/", exchange -> reply(exchange, shop.show(number(exchange))));
        server.createContext("/search/", exchange -> reply(exchange, shop.search(number(exchange))));
        server.createContext("/buy/", exchange -> reply(exchange, shop.buy(number(exchange))));
        server.setExecutor(Executors.newFixedThreadPool(32));
        server.start();
        System.out.println("Serving http://127.0.0.1:" + server.getAddress().getPort() + "/books/1");
    }

    private String show(int book) {
        return render(titles[book % BOOKS]);
    }

    private String search(int word) {
        return render(count(Integer.toString(word, 36).toUpperCase()) + " found");
    }

    private String buy(int book) {
        return render("Order " + ledger.add() + ": " + titles[book % BOOKS]);
    }

    private int count(String word) {
        int found = 0;
        for (String title : titles) {
            if (title.toUpperCase().contains(word)) {
                found++;
            }
        }
        return found;
    }

    private static String render(String text) {
        return String.format("<!DOCTYPE html><title>Bookshop</title><p>%s%n", text);
    }

    private static int number(HttpExchange exchange) {
        String path = exchange.getRequestURI().getPath();
        return Integer.parseInt(path.substring(path.lastIndexOf('/') + 1));
    }

    private static void reply(HttpExchange exchange, String page) throws IOException {
        byte[] bytes = page.getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(200, bytes.length);
        try (OutputStream body = exchange.getResponseBody()) {
            body.write(bytes);
        }
    }
}
