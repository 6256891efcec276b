package sample.servlets;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.ExecutorService;

/** Each way in which an asynchronous request can end. */
final class AsyncServlet extends HttpServlet {
    private static final long serialVersionUID = 1L;
    private static final long TIMEOUT_MILLIS = 100;

    private final transient ExecutorService workers;

    AsyncServlet(ExecutorService workers) {
        this.workers = workers;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Work work = Work.of(request);
        switch (String.valueOf(request.getPathInfo())) {
            case "/complete" -> {
                AsyncContext async = request.startAsync();
                workers.execute(() -> finish(async, HttpServletResponse.SC_OK, work.perform()));
            }
            case "/version" -> {
                AsyncContext async = request.startAsync();
                String loader = Integer.toHexString(System.identityHashCode(getClass().getClassLoader()));
                async.start(() -> finish(async, HttpServletResponse.SC_OK, loader));
            }
            case "/start" -> {
                AsyncContext async = request.startAsync();
                async.start(() -> finish(async, HttpServletResponse.SC_OK, work.perform()));
            }
            case "/dispatch" -> dispatchLater(request.startAsync(), work, "/items/7");
            case "/dispatch-fail" -> dispatchLater(request.startAsync(), work, "/fail");
            case "/fail" -> {
                AsyncContext async = request.startAsync();
                workers.execute(() -> finish(async, HttpServletResponse.SC_SERVICE_UNAVAILABLE, work.perform()));
            }
            case "/throw" -> {
                request.startAsync().addListener(new ErrorListener());
                throw new IllegalStateException("this request fails after it has become asynchronous");
            }
            case "/timeout" -> request.startAsync().setTimeout(TIMEOUT_MILLIS);
            case "/never" -> {
                request.startAsync().setTimeout(0);
                response.flushBuffer();
            }
            default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
        }
    }

    private void dispatchLater(AsyncContext async, Work work, String path) {
        workers.execute(() -> {
            work.perform();
            async.dispatch(path);
        });
    }

    private void finish(AsyncContext async, int status, String line) {
        try {
            ((HttpServletResponse) async.getResponse()).setStatus(status);
            Reply.send(async.getResponse(), line);
        } catch (IOException e) {
            log("the client has gone", e);
        } finally {
            async.complete();
        }
    }
}
