package tracecast.listener;

import jakarta.servlet.http.HttpServletRequest;

/**
 * Reads a servlet request, for Tomcat's valve and for the hooks. Each method gives null for an object that
 * is no request of this servlet API.
 *
 * <p>Only getters that change nothing are called. In particular {@code getParameter} is not: it would read a
 * form from the request's body.
 */
final class ServletReader {
    /** Before Servlet 4.0 a request does not say how it was mapped. */
    private static boolean lacksMappings;

    private ServletReader() {}

    static String head(Object object, boolean withQuery) {
        if (!(object instanceof HttpServletRequest)) {
            return null;
        }
        return head(object, pattern((HttpServletRequest) object), withQuery);
    }

    /** For a request of this servlet API, with the pattern of its servlet. */
    static String head(Object object, String pattern, boolean withQuery) {
        HttpServletRequest request = (HttpServletRequest) object;
        return Requests.head(
                request.isSecure(),
                request.getMethod(),
                request.getHeader(Requests.TRACE_PARENT),
                mapping(request, pattern),
                request.getRequestURI(),
                withQuery ? request.getQueryString() : null);
    }

    private static String pattern(HttpServletRequest request) {
        try {
            return lacksMappings ? "" : request.getHttpServletMapping().getPattern();
        } catch (LinkageError error) {
            lacksMappings = true;
            return "";
        } catch (RuntimeException error) {
            return "";
        }
    }

    private static String mapping(HttpServletRequest request, String pattern) {
        try {
            return request.getServletContext().getContextPath().concat(pattern);
        } catch (LinkageError | RuntimeException error) {
            // It has matched no context, or is older than Servlet 3.0.
            return "";
        }
    }

    /** Empty if it has none. See {@link Requests#springRoute}. */
    static String springRoute(Object object, boolean introduces) {
        if (!(object instanceof HttpServletRequest)) {
            return null;
        }
        HttpServletRequest request = (HttpServletRequest) object;
        Object pattern = request.getAttribute(Requests.SPRING_PATTERN);
        Object context = introduces ? request.getAttribute(Requests.SPRING_CONTEXT) : null;
        if (pattern == null && context == null) {
            return "";
        }
        // A servlet mapped to `/api/*` matches its routes against the rest of the path.
        String servlet = request.getPathInfo() == null ? "" : request.getServletPath();
        // The request's own context path is as the client wrote it, with any `;jsessionid=`.
        return Requests.springRoute(request.getServletContext().getContextPath().concat(servlet), pattern, context);
    }
}
