package truth;

import harness.launch.Idle;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** What a program knows of its own requests, by transaction. A test holds the trace to it. */
public final class Truth {
    /** How a request ended. */
    public enum Outcome { OK, CLIENT_ERROR, ERROR }

    private static final Map<String, Truth> TRANSACTIONS = new ConcurrentSkipListMap<>();
    private static boolean ready;

    private final List<Long> handlerNanos = new ArrayList<>();
    private final List<Long> clientNanos = new ArrayList<>();
    private final Map<Integer, Integer> statuses = new TreeMap<>();
    private final LongAdder plantedNanos = new LongAdder();
    private final LongSummaryStatistics starts = new LongSummaryStatistics();
    private int errors;
    private int clientErrors;

    private Truth() {}

    static Truth of(String transaction) {
        return TRANSACTIONS.computeIfAbsent(transaction, name -> new Truth());
    }

    /** Starts the handler's clock. Call it first thing in the handler. */
    public static Request begin(String transaction) {
        long began = System.nanoTime();
        return new Request(of(transaction), began);
    }

    /** One request, as its handler sees it. Any thread may use it. */
    public static final class Request {
        private final Truth truth;
        private final long began;

        private Request(Truth truth, long began) {
            this.truth = truth;
            this.began = began;
        }

        /** Runs the planted method once, and gives a text to answer with. */
        public String work() {
            truth.plantedNanos.add(Planted.burn(Planted.clockOwner()));
            return "done";
        }

        /** Stops the handler's clock. Call it just before the last byte is handed to the server. */
        public void end() {
            synchronized (truth) {
                truth.handlerNanos.add(System.nanoTime() - began);
                truth.starts.accept(began);
            }
        }

        /** Ends work that no client sent, as an error. A client tells of its own request's errors. */
        public void fail() {
            synchronized (truth) {
                truth.errors++;
            }
            end();
        }
    }

    /** Counts a request as its client saw it. A status of 0 is none. */
    synchronized void answered(long nanos, Outcome outcome, int status) {
        clientNanos.add(nanos);
        errors += outcome == Outcome.ERROR ? 1 : 0;
        clientErrors += outcome == Outcome.CLIENT_ERROR ? 1 : 0;
        if (status != 0) {
            statuses.merge(status, 1, Integer::sum);
        }
    }

    /** Waits until the test lets the load begin, which may be after an attach. {@link Load} calls it. */
    public static synchronized void ready() throws IOException {
        if (!ready) {
            System.out.println("ready");
            ready = System.in.read() >= 0;
        }
    }

    /** Prints the truth, and ends the JVM once the test closes its input. */
    public static void finish() throws IOException, InterruptedException {
        print();
        System.exit(0);
    }

    /**
     * For a program that is attached to. It makes a request that is not counted before the recording, so that a
     * connection is open by then, and another after it, when the agent has taken its listener back.
     */
    static void around(Load.Client uncounted, Load.Steps load) throws Exception {
        uncounted.send(0).call();
        load.run();
        print();
        uncounted.send(0).call();
        System.exit(0);
    }

    private static void print() throws IOException, InterruptedException {
        Idle.await(50, 2, 100);
        System.out.println(TRANSACTIONS.entrySet().stream()
                .map(entry -> "\"" + entry.getKey() + "\": " + entry.getValue().json())
                .collect(Collectors.joining(", ", "truth {", "}")));
        System.in.readAllBytes();
    }

    private synchronized String json() {
        String counts = statuses.entrySet().stream()
                .map(entry -> "\"" + entry.getKey() + "\": " + entry.getValue())
                .collect(Collectors.joining(", ", "{", "}"));
        long period = starts.getCount() < 2 ? 0 : (starts.getMax() - starts.getMin()) / (starts.getCount() - 1);
        return "{\"handler_ns\": " + handlerNanos + ", \"client_ns\": " + clientNanos + ", \"statuses\": " + counts
                + ", \"errors\": " + errors + ", \"client_errors\": " + clientErrors
                + ", \"planted_ns\": " + plantedNanos + ", \"period_ns\": " + period + "}";
    }
}
