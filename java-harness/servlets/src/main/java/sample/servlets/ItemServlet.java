package sample.servlets;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Paths that hold ids, with no framework to say which parts those are. */
final class ItemServlet extends HttpServlet {
    private static final long serialVersionUID = 1L;
    private static final Pattern ITEM = Pattern.compile("/(\\d+|[0-9a-f-]{36})(?:/reviews/(\\d+))?");

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Matcher path = ITEM.matcher(String.valueOf(request.getPathInfo()));
        if (!path.matches()) {
            response.sendError(HttpServletResponse.SC_NOT_FOUND);
        } else if (path.group(2) == null) {
            Reply.send(response, "item " + path.group(1));
        } else {
            Reply.send(response, "review " + path.group(2) + " of item " + path.group(1));
        }
    }
}
