package harness.load;

import harness.launch.Program;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Puts a bounded load on a loopback port and reports what it saw. Exits with 1 if any request failed. */
public final class LoadGenerator {
    private LoadGenerator() {}

    public static void main(String[] arguments) {
        Program.run(arguments, options -> {
            Plan plan = new Plan(options);
            Result result = run(plan);
            TextReport.print(result, System.out);
            save(plan, result);
            if (result.firstError == null) {
                return 0;
            }
            System.err.println("error: on port " + plan.port + ", " + result.firstError);
            return 1;
        });
    }

    static void save(Plan plan, Result result) throws IOException {
        if (plan.json != null) {
            Files.write(plan.json, JsonReport.of(result).getBytes(StandardCharsets.UTF_8));
        }
        if (plan.responses != null) {
            ResponseLog.write(result.responses, plan.responses);
        }
    }

    static Result run(Plan plan) throws InterruptedException {
        Window window = plan.openWindow();
        List<User> users = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < plan.users; i++) {
            HttpConnection connection = new HttpConnection(plan.port, plan.timeoutMillis, plan.bearer);
            users.add(new User(connection, plan.workload, plan.pacing, window, plan.random.split()));
            threads.add(new Thread(users.get(i), "user-" + i));
        }
        // Starting many threads takes long, and must not hold up the first reading of CPU time.
        Thread starter = new Thread(() -> threads.forEach(Thread::start), "starter");
        starter.start();

        window.awaitOpening();
        plan.processes.forEach(WatchedProcess::windowOpens);
        boolean timeIsUp = window.awaitClosing(plan::isToldToEnd);
        if (timeIsUp) {
            plan.processes.forEach(WatchedProcess::windowCloses);
        }
        starter.join();
        threads.forEach(LockSupport::unpark);
        for (Thread thread : threads) {
            thread.join();
        }
        // A run that is bounded by a count lasts until its last response.
        long windowNanos = window.nanosOpenUntil(window.now());
        if (!timeIsUp) {
            plan.processes.forEach(WatchedProcess::windowCloses);
        }
        return new Result(users, plan.processes, windowNanos);
    }
}
