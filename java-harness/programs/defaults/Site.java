package site;

import com.sun.net.httpserver.HttpServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A server and its client. Each line of input, such as "/pay 3", makes requests and is echoed. */
public final class Site {
    public interface Pages {
        /** Gives the status. */
        int serve(String path) throws Exception;
    }

    private Site() {}

    public static void run(Pages pages) throws IOException {
        ExecutorService threads = Executors.newCachedThreadPool();
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            int status = 500;
            try {
                status = pages.serve(exchange.getRequestURI().getPath());
            } catch (Exception e) {
                e.printStackTrace();
            }
            exchange.sendResponseHeaders(status, -1);
            exchange.close();
        });
        server.setExecutor(threads);
        server.start();
        String address = "http://127.0.0.1:" + server.getAddress().getPort();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            String order = line;
            String[] words = order.split(" ");
            Runnable client = () -> {
                for (int i = Integer.parseInt(words[1]); i > 0; i--) {
                    get(address + words[0]);
                }
                System.out.println("done " + order);
            };
            if (order.endsWith("&")) {
                threads.execute(client);
            } else {
                client.run();
            }
        }
        server.stop(0);
        threads.shutdown();
    }

    private static void get(String url) {
        try {
            ((HttpURLConnection) URI.create(url).toURL().openConnection()).getResponseCode();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
