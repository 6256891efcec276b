package org.eclipse.jetty.server;

import java.util.function.Function;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpURI;

public interface Request {
    String getMethod();

    boolean isSecure();

    HttpURI getHttpURI();

    HttpFields getHeaders();

    long getHeadersNanoTime();

    Object getAttribute(String name);

    Object setAttribute(String name, Object value);

    void addHttpStreamWrapper(Function<HttpStream, HttpStream> wrapper);
}
