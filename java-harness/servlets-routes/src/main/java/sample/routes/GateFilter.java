package sample.routes;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Turns strangers away, and forwards an old address. */
final class GateFilter extends HttpFilter {
    private static final long serialVersionUID = 1L;

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if ("stranger".equals(request.getQueryString())) {
            response.setStatus(HttpServletResponse.SC_UNAUTHORIZED);
        } else if (request.getRequestURI().equals("/shop/api/lobby")) {
            request.getRequestDispatcher("/api/hall").forward(request, response);
        } else {
            chain.doFilter(request, response);
        }
    }
}
