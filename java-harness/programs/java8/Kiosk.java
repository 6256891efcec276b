import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.Executors;

/**
 * An HTTP server that asks itself for what its standard input names, until that ends. A line is a
 * tag, a path and a count; the answer is the tag.
 */
public final class Kiosk {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static volatile long sink;

    private Kiosk() {}

    public static void main(String[] arguments) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/", Kiosk::serve);
        server.setExecutor(Executors.newFixedThreadPool(2));
        server.start();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            URI target = new URI("http://127.0.0.1:" + server.getAddress().getPort() + words[1]);
            for (int left = Integer.parseInt(words[2]); left > 0; left--) {
                ((HttpURLConnection) target.toURL().openConnection()).getResponseCode();
            }
            System.out.println(words[0] + " done");
        }
        System.exit(0);
    }

    private static void serve(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        try {
            if (path.equals("/spin")) {
                spin();
            } else if (path.equals("/nap") || path.equals("/hang")) {
                Thread.sleep(path.equals("/nap") ? 50 : 600_000);
            }
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
        exchange.sendResponseHeaders(path.equals("/fail") ? 500 : 204, -1);
        exchange.close();
    }

    /** For 30 ms of CPU time. */
    private static void spin() {
        long end = THREADS.getCurrentThreadCpuTime() + 30_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int step = 0; step < 100_000; step++) {
                sink += step;
            }
        }
    }
}
