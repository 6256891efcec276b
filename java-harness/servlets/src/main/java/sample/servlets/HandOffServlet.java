package sample.servlets;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;

/** Gives the work to another thread. */
final class HandOffServlet extends HttpServlet {
    private static final long serialVersionUID = 1L;
    private static final ExecutorService FORK_JOIN = Executors.newWorkStealingPool(2);

    private final transient ExecutorService workers;

    HandOffServlet(ExecutorService workers) {
        this.workers = workers;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException {
        Work work = Work.of(request);
        try {
            switch (String.valueOf(request.getPathInfo())) {
                case "/executor" -> Reply.send(response, workers.submit(work::perform).get());
                case "/future" -> Reply.send(response, inTwoStages(work));
                case "/fork-join" -> Reply.send(response, inForkJoinPool(work));
                case "/thread" -> Reply.send(response, inNewThread(work));
                case "/forget" -> {
                    workers.execute(work::perform);
                    Reply.send(response, "accepted");
                }
                default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
            }
        } catch (InterruptedException | ExecutionException e) {
            throw new ServletException(e);
        }
    }

    private String inTwoStages(Work work) {
        return CompletableFuture.supplyAsync(work::perform, workers)
                .thenApplyAsync(first -> first + " and " + work.perform(), workers)
                .join();
    }

    /** Names the pool, since on a machine with few processors the default would be a new thread. */
    private static String inForkJoinPool(Work work) {
        return CompletableFuture.supplyAsync(work::perform, FORK_JOIN).join();
    }

    private static String inNewThread(Work work) throws InterruptedException {
        AtomicReference<String> result = new AtomicReference<>();
        Thread thread = new Thread(() -> result.set(work.perform()), "hand-off");
        thread.start();
        thread.join();
        return result.get();
    }
}
