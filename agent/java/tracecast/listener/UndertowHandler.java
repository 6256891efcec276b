package tracecast.listener;

import io.undertow.server.AbstractServerConnection;
import io.undertow.server.DefaultResponseListener;
import io.undertow.server.ExchangeCompletionListener;
import io.undertow.server.HttpHandler;
import io.undertow.server.HttpServerExchange;
import io.undertow.server.OpenListener;
import io.undertow.util.PathTemplateMatch;
import java.util.concurrent.Executor;

/** The root handler of each of Undertow's listeners. It follows a request through its first dispatch. */
final class UndertowHandler implements HttpHandler {
    /** An HTTP/2 connection keeps the handler that it began with, even after the stop. */
    private static volatile boolean isAttached;

    private final HttpHandler next;

    private UndertowHandler(HttpHandler next) {
        this.next = next;
    }

    static Object attach(Object listener) {
        isAttached = true;
        return update((OpenListener) listener);
    }

    static Object detach(Object listener) {
        isAttached = false;
        return update((OpenListener) listener);
    }

    private static Object update(OpenListener listener) {
        HttpHandler root = replacement(listener.getRootHandler());
        if (root != null) {
            listener.setRootHandler(root);
        }
        return null;
    }

    /** Gives the handler to put in the place of an open connection's, or null. */
    static Object refresh(Object connection) {
        boolean hasHandler = connection instanceof AbstractServerConnection;
        return hasHandler ? replacement(((AbstractServerConnection) connection).getRootHandler()) : null;
    }

    private static HttpHandler replacement(HttpHandler root) {
        if (root instanceof UndertowHandler) {
            return isAttached ? null : ((UndertowHandler) root).next;
        }
        return isAttached && root != null ? new UndertowHandler(root) : null;
    }

    @Override
    public void handleRequest(HttpServerExchange exchange) throws Exception {
        Exchange recorded = isAttached ? begin(exchange) : null;
        Throwable thrown = null;
        try {
            next.handleRequest(exchange);
        } catch (Throwable error) {
            thrown = error;
            throw error;
        } finally {
            if (recorded != null) {
                recorded.leave(thrown);
                recorded.followDispatch();
            }
        }
    }

    private static Exchange begin(HttpServerExchange exchange) {
        long id = 0;
        try {
            id = Requests.begin(Requests.UNDERTOW, Requests.head(
                    "https".equals(exchange.getRequestScheme()),
                    exchange.getRequestMethod().toString(),
                    exchange.getRequestHeaders().getFirst(Requests.TRACE_PARENT),
                    "",
                    exchange.isHostIncludedInRequestURI() ? exchange.getRequestPath() : exchange.getRequestURI(),
                    Requests.wantsQuery ? exchange.getQueryString() : null));
            if (id == 0) {
                return null;
            }
            Exchange recorded = new Exchange(id, exchange);
            exchange.addExchangeCompleteListener(recorded);
            Requests.suspend(id);
            return recorded;
        } catch (Throwable error) {
            Requests.failed();
            Requests.leave(id, 0, null, null);
            return null;
        }
    }

    /** One request. It stands in for the executor of its dispatch. */
    private static final class Exchange implements ExchangeCompletionListener, Executor, Runnable {
        private final long id;
        private final HttpServerExchange exchange;
        private Executor executor;
        private Runnable task;

        Exchange(long id, HttpServerExchange exchange) {
            this.id = id;
            this.exchange = exchange;
        }

        void leave(Throwable thrown) {
            String route = null;
            try {
                PathTemplateMatch match = exchange.getAttachment(PathTemplateMatch.ATTACHMENT_KEY);
                route = match == null ? null : exchange.getResolvedPath().concat(match.getMatchedTemplate());
            } catch (Throwable error) {
                Requests.failed();
            }
            Requests.leave(id, 0, route, thrown);
        }

        void followDispatch() {
            try {
                if (exchange.isDispatched()) {
                    Executor chosen = exchange.getDispatchExecutor();
                    executor = chosen != null ? chosen : exchange.getConnection().getWorker();
                    exchange.setDispatchExecutor(this);
                }
            } catch (Throwable error) {
                Requests.failed();
            }
        }

        @Override
        public void execute(Runnable dispatched) {
            if (task != null) {
                // The application has kept this executor.
                executor.execute(dispatched);
                return;
            }
            task = dispatched;
            executor.execute(this);
        }

        @Override
        public void run() {
            boolean isResumed = Requests.resume(Requests.UNDERTOW, id);
            try {
                task.run();
            } finally {
                if (isResumed) {
                    leave(null);
                }
            }
        }

        @Override
        public void exchangeEvent(HttpServerExchange completed, NextListener others) {
            try {
                Throwable error = completed.getAttachment(DefaultResponseListener.EXCEPTION);
                Requests.complete(id, completed.getStatusCode(), error);
            } catch (Throwable error) {
                Requests.failed();
            }
            others.proceed();
        }
    }
}
