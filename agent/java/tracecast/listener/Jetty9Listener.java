package tracecast.listener;

import org.eclipse.jetty9.server.AbstractConnector;
import org.eclipse.jetty9.server.Connector;
import org.eclipse.jetty9.server.HttpChannel;
import org.eclipse.jetty9.server.Request;
import org.eclipse.jetty9.server.Server;
import org.eclipse.jetty9.server.handler.ContextHandler;

/** A bean of each connector of Jetty 9.4, 10 or 11, which hears of each dispatch and of each request's end. */
final class Jetty9Listener implements HttpChannel.Listener {
    private static final String ATTRIBUTE = "tracecast.request";

    private Jetty9Listener() {}

    static Object attach(Object server) {
        for (Connector connector : ((Server) server).getConnectors()) {
            if (connector.getBean(Jetty9Listener.class) == null) {
                connector.addBean(new Jetty9Listener());
            }
        }
        return null;
    }

    static Object detach(Object server) {
        for (Connector connector : ((Server) server).getConnectors()) {
            Jetty9Listener listener = connector.getBean(Jetty9Listener.class);
            if (listener != null) {
                connector.removeBean(listener);
            }
        }
        return null;
    }

    /** A channel keeps the listeners that its connector had when it opened. This gives today's in their place. */
    static Object refresh(Object channel) {
        return ((AbstractConnector) ((HttpChannel) channel).getConnector()).getHttpChannelListeners();
    }

    @Override
    public void onBeforeDispatch(Request request) {
        try {
            Exchange earlier = (Exchange) request.getAttribute(ATTRIBUTE);
            if (earlier != null) {
                Requests.resume(Requests.JETTY_9, earlier.id);
            } else if (request.getHttpChannelState().isInitial()) {
                Exchange exchange = new Exchange();
                request.setAttribute(ATTRIBUTE, exchange);
                String head = Requests.head(
                        request.isSecure(),
                        request.getMethod(),
                        request.getHeader(Requests.TRACE_PARENT),
                        "",
                        request.getRequestURI(),
                        Requests.wantsQuery ? request.getQueryString() : null);
                exchange.id = Requests.begin(Requests.JETTY_9, head);
                Requests.suspend(exchange.id);
            }
        } catch (Throwable error) {
            Requests.failed();
        }
    }

    @Override
    public void onDispatchFailure(Request request, Throwable failure) {
        Object exchange = request.getAttribute(ATTRIBUTE);
        if (exchange instanceof Exchange) {
            ((Exchange) exchange).thrown = failure;
        }
    }

    @Override
    public void onAfterDispatch(Request request) {
        Object found = request.getAttribute(ATTRIBUTE);
        if (found instanceof Exchange) {
            Exchange exchange = (Exchange) found;
            Requests.leave(exchange.id, 0, exchange.hasLeft ? null : springRoute(request), exchange.thrown);
            exchange.hasLeft = true;
        }
    }

    /** The request has left its context by now, but remembers it for an error page. */
    private static String springRoute(Request request) {
        try {
            Object application = request.getAttribute(Requests.SPRING_CONTEXT);
            ContextHandler.Context context = application == null ? null : request.getErrorContext();
            Object pattern = context == null ? null : request.getAttribute(Requests.SPRING_PATTERN);
            return context == null ? null : Requests.springRoute(context.getContextPath(), pattern, application);
        } catch (Throwable error) {
            Requests.failed();
            return null;
        }
    }

    @Override
    public void onComplete(Request request) {
        Object exchange = request.getAttribute(ATTRIBUTE);
        if (exchange instanceof Exchange) {
            Requests.complete(((Exchange) exchange).id, request.getResponse().getStatus(), null);
        }
    }

    /** Jetty dispatches a request on one thread at a time. */
    private static final class Exchange {
        long id;
        boolean hasLeft;
        Throwable thrown;
    }
}
