package sample.jetty9;

import harness.launch.Program;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.servlet.AsyncContext;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Answers {@code /health} at once, {@code /later} by a dispatch after 50 ms, and fails {@code /fail}. */
public final class Jetty9Launcher extends HttpServlet {
    private static final long serialVersionUID = 1L;
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> {
            Server server = new Server(new InetSocketAddress(Program.LOOPBACK, 0));
            ServletContextHandler context = new ServletContextHandler(server, "/");
            context.addServlet(new ServletHolder(new Jetty9Launcher()), "/");
            // Error pages with no stack trace are the same in every run.
            context.setErrorHandler(new ErrorHandler());
            context.getErrorHandler().setShowStacks(false);
            server.start();
            return ((ServerConnector) server.getConnectors()[0]).getLocalPort();
        });
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        switch (request.getRequestURI()) {
            case "/health":
                response.getWriter().write("ok\n");
                break;
            case "/later":
                AsyncContext async = request.startAsync();
                TIMER.schedule(() -> async.dispatch("/health"), 50, TimeUnit.MILLISECONDS);
                break;
            case "/fail":
                throw new IllegalStateException("this path always fails");
            default:
                response.sendError(HttpServletResponse.SC_NOT_FOUND);
        }
    }
}
