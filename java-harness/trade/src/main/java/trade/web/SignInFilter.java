package trade.web;

import java.io.IOException;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

/** Lets through the login, and whoever has signed in. */
public final class SignInFilter implements Filter {
    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpServletResponse reply = (HttpServletResponse) response;
        request.setCharacterEncoding("UTF-8");
        reply.setHeader("Cache-Control", "no-store");
        if (Visitor.recognize((HttpServletRequest) request) || "login".equals(request.getParameter("action"))) {
            chain.doFilter(request, response);
        } else {
            reply.sendError(HttpServletResponse.SC_UNAUTHORIZED, "sign in first, with action=login");
        }
    }
}
