package tracecast.listener;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import org.apache.catalina.Container;
import org.apache.catalina.Pipeline;
import org.apache.catalina.Valve;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.core.ApplicationMapping;
import org.apache.catalina.valves.ValveBase;

/**
 * The last valve of a Tomcat engine, through which each request and each asynchronous dispatch passes.
 * For Tomcat 9 the agent turns {@code jakarta} into {@code javax}.
 *
 * <p>It extends {@code ValveBase} as all other valves do. A second implementation of {@code Valve} would
 * make the JVM discard the code that it compiled for only one.
 */
final class TomcatValve extends ValveBase {
    private static final String NOTE = "tracecast.request";

    /** Before Tomcat 9 a request does not say how it was mapped. */
    private static boolean lacksMappings;

    private TomcatValve() {
        super(true);
    }

    static Object attach(Object engine) {
        Pipeline pipeline = ((Container) engine).getPipeline();
        if (find(pipeline) == null) {
            TomcatValve valve = new TomcatValve();
            // Tomcat links a new valve in before it gives it a successor, and requests are passing.
            valve.setNext(pipeline.getBasic());
            pipeline.addValve(valve);
        }
        return null;
    }

    static Object detach(Object engine) {
        Pipeline pipeline = ((Container) engine).getPipeline();
        Valve valve = find(pipeline);
        if (valve != null) {
            pipeline.removeValve(valve);
        }
        return null;
    }

    private static Valve find(Pipeline pipeline) {
        for (Valve valve : pipeline.getValves()) {
            if (valve instanceof TomcatValve) {
                return valve;
            }
        }
        return null;
    }

    /** The inherited method would register an MBean. */
    @Override
    protected void initInternal() {}

    @Override
    public void invoke(Request request, Response response) {
        long id = enter(request);
        Throwable thrown = null;
        try {
            getNext().invoke(request, response);
        } catch (Throwable error) {
            thrown = error;
            throw error;
        } finally {
            if (id != 0) {
                leave(id, request, response, thrown);
            }
        }
    }

    private static long enter(Request request) {
        try {
            if (request.isAsync()) {
                // With no note, it began before the recording did.
                Completion earlier = (Completion) request.getNote(NOTE);
                return earlier != null && Requests.resume(Requests.TOMCAT, earlier.id) ? earlier.id : 0;
            }
            return Requests.begin(Requests.TOMCAT, ServletReader.head(request, pattern(request), Requests.wantsQuery));
        } catch (Throwable error) {
            Requests.failed();
            return 0;
        }
    }

    /**
     * The request's own getter keeps its first answer. The application would get that one even after a
     * {@code RewriteValve} has led the request to another servlet.
     */
    private static String pattern(Request request) {
        try {
            return lacksMappings
                    ? ""
                    : new ApplicationMapping(request.getMappingData()).getHttpServletMapping().getPattern();
        } catch (LinkageError error) {
            lacksMappings = true;
            return "";
        } catch (RuntimeException error) {
            return "";
        }
    }

    private static void leave(long id, Request request, Response response, Throwable thrown) {
        int status = 0;
        String route = null;
        try {
            Completion completion = (Completion) request.getNote(NOTE);
            route = completion == null ? ServletReader.springRoute(request, true) : null;
            thrown = thrown == null ? error(request, response) : thrown;
            if (request.isAsync()) {
                if (completion == null) {
                    completion = new Completion(id, request, response);
                    request.setNote(NOTE, completion);
                    Requests.suspend(id);
                }
                completion.listen();
            } else {
                status = response.getStatus();
                if (completion != null) {
                    Requests.complete(id, status, null);
                }
            }
        } catch (Throwable error) {
            Requests.failed();
        }
        Requests.leave(id, status, route, thrown);
    }

    private static Throwable error(Request request, Response response) {
        Object error = response.isError() ? request.getAttribute("jakarta.servlet.error.exception") : null;
        if (!(error instanceof Throwable)) {
            return null;
        }
        // What an asynchronous dispatch throws comes in a RuntimeException, within a ServletException.
        Throwable cause = ((Throwable) error).getCause();
        boolean isWrapped = cause != null && cause.getClass() == RuntimeException.class && cause.getCause() != null;
        return isWrapped && request.getNote(NOTE) != null ? cause.getCause() : (Throwable) error;
    }

    /** Hears of the end of an asynchronous request. Tomcat drops it when it recycles the request. */
    private static final class Completion implements AsyncListener {
        final long id;
        private final Request request;
        private final Response response;
        private volatile boolean isListening;

        Completion(long id, Request request, Response response) {
            this.id = id;
            this.request = request;
            this.response = response;
        }

        /** Tomcat completes no request before the thread that dispatched it has returned. */
        void listen() {
            if (!isListening) {
                isListening = true;
                request.getAsyncContextInternal().addListener(this);
            }
        }

        @Override
        public void onComplete(AsyncEvent event) {
            try {
                Requests.complete(id, response.getStatus(), error(request, response));
            } catch (Throwable error) {
                Requests.failed();
            }
        }

        /** Another {@code startAsync} clears the listeners. */
        @Override
        public void onStartAsync(AsyncEvent event) {
            isListening = false;
        }

        @Override
        public void onTimeout(AsyncEvent event) {}

        @Override
        public void onError(AsyncEvent event) {}
    }
}
