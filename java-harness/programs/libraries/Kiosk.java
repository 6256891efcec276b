import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Serves itself requests with all that an export must carry: SQL, a task on another thread, a sleep, recursion, a
 * constructor, exceptions and a {@code traceparent}. The argument is the number of rounds.
 */
public final class Kiosk {
    private static final ExecutorService PRINTER = Executors.newSingleThreadExecutor();
    private static Connection connection;

    static final class Ticket {
        final int number;

        Ticket(int size) {
            number = fibonacci(size);
        }
    }

    public static void main(String[] args) throws IOException, SQLException {
        connection = DriverManager.getConnection("jdbc:h2:mem:");
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/", Kiosk::serve);
        server.start();
        String address = "http://127.0.0.1:" + server.getAddress().getPort();
        for (int i = 1; i <= Integer.parseInt(args[0]); i++) {
            get(address + "/buy", String.format("00-%032x-00f067aa0ba902b7-01", i));
            get(address + "/refund", null);
        }
        server.stop(0);
        PRINTER.shutdown();
    }

    static void get(String address, String parent) throws IOException {
        HttpURLConnection request = (HttpURLConnection) URI.create(address).toURL().openConnection(Proxy.NO_PROXY);
        if (parent != null) {
            request.setRequestProperty("traceparent", parent);
        }
        System.out.println(request.getResponseCode());
    }

    static void serve(HttpExchange exchange) throws IOException {
        int status = 200;
        try {
            if (exchange.getRequestURI().getPath().equals("/buy")) {
                buy();
            } else {
                refund();
            }
        } catch (SQLException | InterruptedException | ExecutionException | IllegalStateException e) {
            status = 500;
        }
        exchange.sendResponseHeaders(status, -1);
        exchange.close();
    }

    static void buy() throws SQLException, InterruptedException, ExecutionException {
        try (PreparedStatement statement = connection.prepareStatement("select x from system_range(1, 3)");
                ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                new Ticket(rows.getInt(1));
            }
        }
        PRINTER.submit(Kiosk::print).get();
    }

    static int print() throws InterruptedException {
        Thread.sleep(2);
        return new Ticket(8).number;
    }

    static void refund() {
        throw new IllegalStateException("no refunds: " + fibonacci(5));
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }
}
