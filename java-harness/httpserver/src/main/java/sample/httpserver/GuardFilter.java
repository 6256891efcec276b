package sample.httpserver;

import com.sun.net.httpserver.Filter;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;

/** Marks the response, and turns a handler's exception into status 500. */
final class GuardFilter extends Filter {
    @Override
    public void doFilter(HttpExchange exchange, Chain chain) throws IOException {
        exchange.getResponseHeaders().set("X-Filtered", "yes");
        try {
            chain.doFilter(exchange);
        } catch (IllegalStateException e) {
            NoteServer.reply(exchange, 500, "failed");
        }
    }

    @Override
    public String description() {
        return "guard";
    }
}
