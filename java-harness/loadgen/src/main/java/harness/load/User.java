package harness.load;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** One thread with one connection and one session. Its figures are its own until it has ended. */
final class User implements Runnable {
    final Map<String, Tally> tallies = new HashMap<>();
    /** How long after it was due each measured request was sent. */
    final Samples lateness = new Samples();
    final ResponseLog responses = new ResponseLog();
    String firstError;

    private final HttpConnection connection;
    private final Workload workload;
    private final Pacing pacing;
    private final Window window;
    private final SplittableRandom random;

    User(HttpConnection connection, Workload workload, Pacing pacing, Window window, SplittableRandom random) {
        this.connection = connection;
        this.workload = workload;
        this.pacing = pacing;
        this.window = window;
        this.random = random;
    }

    @Override
    public void run() {
        try {
            boolean more = true;
            while (more) {
                more = sendNext();
            }
        } catch (IOException e) {
            firstError = "cannot connect to the server, so the run was ended: " + e.getMessage();
            window.end();
        } finally {
            connection.close();
        }
    }

    private boolean sendNext() throws IOException {
        connection.open();
        long due = pacing.nextDue(window.now(), random);
        Request request = workload.next(random, connection.hasCookie());
        window.sleepUntil(due);
        long sent = window.now();
        Window.Phase phase = window.admit(sent);
        if (phase == Window.Phase.OVER) {
            return false;
        }
        boolean succeeded = exchange(request);
        long began = pacing.countsLateness() ? due : sent;
        long response = window.now() - began;
        boolean measured = phase == Window.Phase.MEASURED;
        tallies.computeIfAbsent(request.transaction, name -> new Tally()).record(measured, succeeded, response);
        if (measured) {
            lateness.add(sent - due);
            responses.add(window.since1970(began), response);
        }
        if (!succeeded || workload.endsSession(request)) {
            connection.forgetCookie();
        }
        return true;
    }

    private boolean exchange(Request request) {
        String error;
        try {
            int status = connection.exchange(request);
            if (status < 400) {
                return true;
            }
            error = "status " + status;
        } catch (IOException e) {
            connection.close();
            error = e.toString();
        }
        if (firstError == null) {
            firstError = request.path + " failed: " + error;
        }
        return false;
    }
}
