package sample.httpserver;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** Returns the request's body. */
final class EchoHandler implements HttpHandler {
    @Override
    public void handle(HttpExchange exchange) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        InputStream in = exchange.getRequestBody();
        for (int next = in.read(); next >= 0; next = in.read()) {
            body.write(next);
        }
        NoteServer.reply(exchange, 200, body.toString("UTF-8"));
    }
}
