package tracecast.listener;

import com.sun.net.httpserver.Filter;
import com.sun.net.httpserver.HttpContext;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedList;
import java.util.List;

/**
 * The first filter of each context of the JDK's {@code HttpServer}.
 *
 * <p>Older JDKs keep the filters in a {@code LinkedList}, and a change to it would fail the requests that
 * are passing through. There the agent gives the context a changed copy.
 */
final class HttpServerFilter extends Filter {
    /** The list that was copied, which the application may still hold, and how much of it has been copied. */
    private final List<Filter> original;
    private int copied;

    private HttpServerFilter(List<Filter> original) {
        this.original = original;
    }

    /** Gives the list to put in the place of the context's, or null. */
    static Object attach(Object context) {
        List<Filter> filters = ((HttpContext) context).getFilters();
        HttpServerFilter own = find(filters);
        if (!(filters instanceof LinkedList)) {
            if (own == null) {
                filters.add(0, new HttpServerFilter(filters));
            }
            return null;
        }
        if (own != null) {
            return own.original.size() > own.copied ? own.withLateFilters(filters) : null;
        }
        own = new HttpServerFilter(filters);
        LinkedList<Filter> copy = new LinkedList<>(filters);
        own.copied = copy.size();
        copy.addFirst(own);
        return copy;
    }

    static Object detach(Object context) {
        List<Filter> filters = ((HttpContext) context).getFilters();
        HttpServerFilter own = find(filters);
        if (own == null || !(filters instanceof LinkedList)) {
            filters.remove(own);
            return null;
        }
        List<Filter> copy = own.withLateFilters(filters);
        copy.remove(own);
        return copy.equals(own.original) ? own.original : copy;
    }

    private List<Filter> withLateFilters(List<Filter> filters) {
        List<Filter> copy = new LinkedList<>(filters);
        while (copied < original.size()) {
            copy.add(original.get(copied++));
        }
        return copy;
    }

    private static HttpServerFilter find(List<Filter> filters) {
        for (Filter filter : filters) {
            if (filter instanceof HttpServerFilter) {
                return (HttpServerFilter) filter;
            }
        }
        return null;
    }

    @Override
    public String description() {
        return "Tracecast";
    }

    @Override
    public void doFilter(HttpExchange exchange, Chain chain) throws IOException {
        long id = enter(exchange);
        Throwable thrown = null;
        try {
            chain.doFilter(exchange);
        } catch (Throwable error) {
            thrown = error;
            throw error;
        } finally {
            if (id != 0) {
                leave(id, exchange, thrown);
            }
        }
    }

    private static long enter(HttpExchange exchange) {
        try {
            return Requests.begin(Requests.HTTP_SERVER, ExchangeReader.head(exchange, Requests.wantsQuery));
        } catch (Throwable error) {
            Requests.failed();
            return 0;
        }
    }

    /** A handler that returns before there is a response has left the answer to another thread. */
    private static void leave(long id, HttpExchange exchange, Throwable thrown) {
        int status = 0;
        try {
            status = exchange.getResponseCode();
            OutputStream connection = status < 0 && thrown == null ? connectionOf(exchange) : null;
            if (connection != null) {
                Requests.suspend(id);
                Answer answer = new Answer(id, exchange, connection);
                setConnection(exchange, answer);
                // That thread may have answered in the meantime.
                answer.check();
            }
        } catch (Throwable error) {
            Requests.failed();
        }
        Requests.leave(id, status, null, thrown);
    }

    /** The stream to which the exchange will write its headers. */
    private static native OutputStream connectionOf(HttpExchange exchange);

    private static native void setConnection(HttpExchange exchange, OutputStream stream);

    /** Passes everything on, and answers the request when the response's headers come by. */
    private static final class Answer extends OutputStream {
        private final long id;
        private final HttpExchange exchange;
        private final OutputStream connection;
        private volatile boolean isSent;

        Answer(long id, HttpExchange exchange, OutputStream connection) {
            this.id = id;
            this.exchange = exchange;
            this.connection = connection;
        }

        void check() {
            if (!isSent && exchange.getResponseCode() > 0) {
                isSent = true;
                Requests.complete(id, exchange.getResponseCode(), null);
            }
        }

        @Override
        public void write(int value) throws IOException {
            check();
            connection.write(value);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            check();
            connection.write(bytes, offset, length);
        }

        @Override
        public void flush() throws IOException {
            connection.flush();
        }

        @Override
        public void close() throws IOException {
            connection.close();
        }
    }
}
