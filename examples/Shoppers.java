import java.io.InputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The tutorial's load: {@code java Shoppers PORT RATE REQUESTS}. Requests arrive at random, RATE a second. */
public final class Shoppers {
    private Shoppers() {}

    public static void main(String[] args) throws Exception {
        if (args.length != 3) {
            System.err.println("usage: java Shoppers PORT RATE REQUESTS");
            System.exit(2);
        }
        double meanGap = 1e9 / Double.parseDouble(args[1]);
        int requests = Integer.parseInt(args[2]);
        System.setProperty("http.maxConnections", "64");
        ExecutorService shoppers = Executors.newFixedThreadPool(64);
        Random random = new Random(1);
        List<Future<Long>> answers = new ArrayList<>();
        try {
            long due = System.nanoTime();
            for (int i = 0; i < requests; i++) {
                due += (long) (-meanGap * Math.log(1 - random.nextDouble()));
                TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
                String url = "http://127.0.0.1:" + args[0] + path(random);
                long sent = due;
                answers.add(shoppers.submit(() -> fetch(url) - sent));
            }
            double total = 0;
            for (Future<Long> answer : answers) {
                total += answer.get();
            }
            System.out.printf("%d requests, answered in %.1f ms on average%n", requests, total / requests / 1e6);
        } finally {
            shoppers.shutdownNow();
        }
    }

    /** Of ten requests, six show a book, two search and two buy. */
    private static String path(Random random) {
        int kind = random.nextInt(10);
        return (kind < 6 ? "/books/" : kind < 8 ? "/search/" : "/buy/") + random.nextInt(20_000);
    }

    /** Gives the moment at which the answer was complete. */
    private static long fetch(String url) throws Exception {
        try (InputStream page = URI.create(url).toURL().openStream()) {
            byte[] buffer = new byte[1024];
            while (page.read(buffer) >= 0) {
                // A connection is used again only if its answer was read to the end.
            }
        }
        return System.nanoTime();
    }
}
