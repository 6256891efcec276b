package sample.servlets;

import jakarta.servlet.ServletResponse;
import java.io.IOException;

/** A line of plain text as the response. It stays in the buffer until the container ends the request. */
final class Reply {
    private Reply() {}

    static void send(ServletResponse response, String line) throws IOException {
        response.setContentType("text/plain;charset=UTF-8");
        response.getWriter().write(line + "\n");
    }
}
