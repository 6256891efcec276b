package truth;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;

/** Sends exact numbers of requests, by any protocol, and counts them as their client sees them. */
public final class Load {
    /** How many requests are in flight at once in a crowd. */
    public static final int CROWD = 200;

    /** The end of a request. A status of 0 is none. */
    public record Answer(Truth.Outcome outcome, int status) {}

    /** Sends the request of a number, and gives what waits for its answer. */
    public interface Client {
        Callable<Answer> send(int number) throws Exception;
    }

    /** All that a program sends. */
    public interface Steps {
        void run() throws Exception;
    }

    private Load() {}

    /** Sends the load and finishes. A program with an argument is attached to: see {@link Truth#around}. */
    public static void run(String[] arguments, Client uncounted, Steps load) throws Exception {
        if (arguments.length > 0) {
            Truth.around(uncounted, load);
        } else {
            load.run();
            Truth.finish();
        }
    }

    /** Each request is sent once the one before it is answered. */
    public static void inTurn(String transaction, int count, Client client) throws Exception {
        Truth.ready();
        for (int number = 0; number < count; number++) {
            call(transaction, client, number, new CyclicBarrier(1));
        }
    }

    /** No answer is read until all requests are sent. */
    public static void atOnce(String transaction, int count, Client client) throws Exception {
        Truth.ready();
        CyclicBarrier started = new CyclicBarrier(count);
        CyclicBarrier sent = new CyclicBarrier(count);
        List<FutureTask<Void>> calls = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            FutureTask<Void> call = new FutureTask<>(() -> {
                started.await();
                call(transaction, client, number, sent);
                return null;
            });
            Thread thread = new Thread(call, "client");
            thread.setDaemon(true);
            thread.start();
            calls.add(call);
        }
        for (FutureTask<Void> call : calls) {
            call.get();
        }
    }

    private static void call(String transaction, Client client, int number, CyclicBarrier sent) throws Exception {
        long began = System.nanoTime();
        Callable<Answer> pending;
        try {
            pending = client.send(number);
        } finally {
            sent.await();
        }
        Answer answer = pending.call();
        Truth.of(transaction).answered(System.nanoTime() - began, answer.outcome(), answer.status());
    }
}
