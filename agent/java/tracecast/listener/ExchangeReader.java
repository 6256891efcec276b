package tracecast.listener;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsExchange;
import java.net.URI;

/** Reads an exchange of the JDK's {@code HttpServer}, for its filter and for the hooks. */
final class ExchangeReader {
    private ExchangeReader() {}

    /** Null for any other object. */
    static String head(Object object, boolean withQuery) {
        if (!(object instanceof HttpExchange)) {
            return null;
        }
        HttpExchange exchange = (HttpExchange) object;
        URI uri = exchange.getRequestURI();
        return Requests.head(
                exchange instanceof HttpsExchange,
                exchange.getRequestMethod(),
                exchange.getRequestHeaders().getFirst(Requests.TRACE_PARENT),
                exchange.getHttpContext() == null ? "" : exchange.getHttpContext().getPath(),
                uri.getRawPath(),
                withQuery ? uri.getRawQuery() : null);
    }
}
