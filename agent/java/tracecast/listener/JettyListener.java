package tracecast.listener;

import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.http.MetaData;
import org.eclipse.jetty.http.pathmap.MatchedResource;
import org.eclipse.jetty.server.Context;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpStream;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ContextHandler;
import org.eclipse.jetty.util.Callback;

/**
 * Hears of each thread that enters or leaves a context of Jetty 12 for a request: in its first dispatch, in
 * later ones, and in {@code AsyncContext.start}. The request's stream tells of its status and its end.
 *
 * <p>A handler outside every context has no such listeners. Only a server with one gets a {@link Front},
 * since applications expect {@code Server.getHandler} to give what they set.
 */
final class JettyListener implements ContextHandler.ContextScopeListener {
    private static final String ATTRIBUTE = "tracecast.request";
    private static final String[] ERRORS = {
        "org.eclipse.jetty.server.error_exception", "jakarta.servlet.error.exception", "javax.servlet.error.exception"
    };
    private static final JettyListener INSTANCE = new JettyListener();

    /** Requests that came before this were under way when the listener was added. */
    private static volatile long since;
    private static boolean isAttached;

    private JettyListener() {}

    /** Gives the handler to put in the place of the server's, or null. */
    static Object attach(Object server) {
        if (!isAttached) {
            since = System.nanoTime();
            isAttached = true;
        }
        Handler root = ((Handler.Wrapper) server).getHandler();
        for (ContextHandler context : contexts(root, new ArrayList<ContextHandler>())) {
            context.addEventListener(INSTANCE);
        }
        // A server that is starting may still be arranging its handlers.
        boolean needsFront = ((Handler.Wrapper) server).isStarted() && !(root instanceof Front) && isBare(root);
        return needsFront ? new Front(root) : null;
    }

    static Object detach(Object server) {
        isAttached = false;
        Handler root = ((Handler.Wrapper) server).getHandler();
        for (ContextHandler context : contexts(root, new ArrayList<ContextHandler>())) {
            context.removeEventListener(INSTANCE);
        }
        return root instanceof Front ? ((Front) root).getHandler() : null;
    }

    private static List<ContextHandler> contexts(Handler handler, List<ContextHandler> found) {
        if (handler instanceof ContextHandler) {
            found.add((ContextHandler) handler);
        }
        if (handler instanceof Handler.Container) {
            for (Handler child : ((Handler.Container) handler).getHandlers()) {
                contexts(child, found);
            }
        }
        return found;
    }

    /** Whether some handler under this one may answer outside every context. */
    private static boolean isBare(Handler handler) {
        if (handler == null || handler instanceof ContextHandler) {
            return false;
        }
        if (!(handler instanceof Handler.Container)) {
            return !handler.getClass().getName().equals("org.eclipse.jetty.server.handler.DefaultHandler");
        }
        List<Handler> children = ((Handler.Container) handler).getHandlers();
        for (Handler child : children) {
            if (isBare(child)) {
                return true;
            }
        }
        return children.isEmpty() && handler instanceof Handler.Wrapper;
    }

    @Override
    public void enterScope(Context context, Request request) {
        if (request != null) {
            enter(context, request);
        }
    }

    @Override
    public void exitScope(Context context, Request request) {
        if (request != null) {
            leave(context, request, null);
        }
    }

    static void enter(Context context, Request request) {
        try {
            Exchange exchange = (Exchange) request.getAttribute(ATTRIBUTE);
            if (exchange != null) {
                exchange.enterAgain();
            } else if (request.getHeadersNanoTime() - since >= 0) {
                new Exchange(request).begin(context);
            }
        } catch (Throwable error) {
            Requests.failed();
        }
    }

    static void leave(Context context, Request request, Throwable thrown) {
        try {
            Exchange exchange = (Exchange) request.getAttribute(ATTRIBUTE);
            if (exchange != null) {
                exchange.leave(context, request, thrown);
            }
        } catch (Throwable error) {
            Requests.failed();
        }
    }

    /** One request. It is kept in an attribute, which all of the request's wrappers share. */
    private static final class Exchange implements Function<HttpStream, HttpStream> {
        private final Request request;
        private long id;
        /** The thread of the first dispatch, while that lasts, and how many scopes it is in. */
        private Thread first;
        private int depth;
        private String route;
        private volatile int status;
        private volatile Throwable error;

        Exchange(Request request) {
            this.request = request;
        }

        void begin(Context context) {
            request.setAttribute(ATTRIBUTE, this);
            request.addHttpStreamWrapper(this);
            HttpURI uri = request.getHttpURI();
            String head = Requests.head(
                    request.isSecure(),
                    request.getMethod(),
                    request.getHeaders().get(Requests.TRACE_PARENT),
                    context == null ? "" : Servlets.mapping(context, request),
                    uri.getPath(),
                    Requests.wantsQuery ? uri.getQuery() : null);
            id = Requests.begin(Requests.JETTY, head);
            first = Thread.currentThread();
            depth = 1;
            Requests.suspend(id);
        }

        void enterAgain() {
            if (first == Thread.currentThread()) {
                depth++;
            } else {
                Requests.resume(Requests.JETTY, id);
            }
        }

        void leave(Context context, Request scoped, Throwable thrown) {
            if (first != Thread.currentThread()) {
                Requests.leave(id, 0, null, null);
                return;
            }
            try {
                if (context != null && route == null) {
                    route = Servlets.springRoute(context, scoped);
                }
            } finally {
                if (--depth == 0) {
                    first = null;
                    Requests.leave(id, 0, route, thrown);
                }
            }
        }

        @Override
        public HttpStream apply(HttpStream stream) {
            return new Stream(stream, this);
        }

        /** The attributes of an error last only until its page has been written. */
        void sending(MetaData.Response response) {
            try {
                status = response.getStatus();
                for (int at = 0; status >= 400 && error == null && at < ERRORS.length; at++) {
                    Object found = request.getAttribute(ERRORS[at]);
                    error = found instanceof Throwable ? (Throwable) found : null;
                }
            } catch (Throwable failure) {
                Requests.failed();
            }
        }

        void complete(Throwable failure) {
            Requests.complete(id, status, error != null || status >= 400 ? error : failure);
        }
    }

    private static final class Stream extends HttpStream.Wrapper {
        private final Exchange exchange;

        Stream(HttpStream wrapped, Exchange exchange) {
            super(wrapped);
            this.exchange = exchange;
        }

        @Override
        public void send(
                MetaData.Request request,
                MetaData.Response response,
                boolean last,
                ByteBuffer content,
                Callback callback) {
            if (response != null) {
                exchange.sending(response);
            }
            super.send(request, response, last, content, callback);
        }

        @Override
        public void succeeded() {
            exchange.complete(null);
            super.succeeded();
        }

        @Override
        public void failed(Throwable failure) {
            exchange.complete(failure);
            super.failed(failure);
        }
    }

    /** It does not own its handler, which stays a bean of the server, and starts and stops with that. */
    private static final class Front extends Handler.Wrapper {
        private final Handler handler;

        Front(Handler handler) {
            this.handler = handler;
        }

        @Override
        public Handler getHandler() {
            return handler;
        }

        @Override
        public boolean handle(Request request, Response response, Callback callback) {
            enter(null, request);
            Throwable thrown = null;
            try {
                return handler.handle(request, response, callback);
            } catch (Throwable error) {
                thrown = error;
                throw error;
            } finally {
                leave(null, request, thrown);
            }
        }
    }

    /** Each of Jetty's servlet environments has a class of its own for a request, so its getter is looked up. */
    private static final class Servlets extends ClassValue<Method> {
        private static final Servlets MATCH = new Servlets();

        /** The context's path, and the pattern of the servlet if there is one. */
        static String mapping(Context context, Request request) {
            String path = context.getContextPath();
            path = path == null || path.equals("/") ? "" : path;
            try {
                Method getter = MATCH.get(request.getClass());
                MatchedResource match = getter == null ? null : (MatchedResource) getter.invoke(request);
                return match == null ? path : path.concat(match.getPathSpec().getDeclaration());
            } catch (ReflectiveOperationException error) {
                return path;
            }
        }

        static String springRoute(Context context, Request request) {
            Object application = request.getAttribute(Requests.SPRING_CONTEXT);
            if (application == null) {
                return null;
            }
            // A servlet mapped to `/api/*` matches its routes against the rest of the path.
            String mapping = mapping(context, request);
            boolean hasRest = mapping.endsWith("/*");
            String prefix = hasRest ? mapping.substring(0, mapping.length() - 2) : context.getContextPath();
            return Requests.springRoute(prefix, request.getAttribute(Requests.SPRING_PATTERN), application);
        }

        @Override
        protected Method computeValue(Class<?> type) {
            try {
                return type.getMethod("getMatchedResource");
            } catch (NoSuchMethodException error) {
                return null;
            }
        }
    }
}
