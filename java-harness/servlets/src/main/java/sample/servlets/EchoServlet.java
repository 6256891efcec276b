package sample.servlets;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Returns what was posted. The answer changes if anything reads the body or the parameters first. */
final class EchoServlet extends HttpServlet {
    private static final long serialVersionUID = 1L;

    @Override
    protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
        switch (String.valueOf(request.getPathInfo())) {
            case "/form" -> {
                // Has no effect once the parameters have been parsed.
                request.setCharacterEncoding("UTF-8");
                Map<String, List<String>> form = new TreeMap<>();
                request.getParameterMap().forEach((name, values) -> form.put(name, List.of(values)));
                Reply.send(response, form.toString());
            }
            case "/body" -> {
                byte[] body = request.getInputStream().readAllBytes();
                Reply.send(response, new String(body, StandardCharsets.UTF_8));
            }
            default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
        }
    }
}
