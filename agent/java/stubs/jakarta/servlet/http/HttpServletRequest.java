package jakarta.servlet.http;

import jakarta.servlet.ServletContext;

public interface HttpServletRequest {
    String getMethod();

    boolean isSecure();

    String getRequestURI();

    String getQueryString();

    String getHeader(String name);

    String getServletPath();

    String getPathInfo();

    Object getAttribute(String name);

    ServletContext getServletContext();

    HttpServletMapping getHttpServletMapping();
}
