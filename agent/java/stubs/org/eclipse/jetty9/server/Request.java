package org.eclipse.jetty9.server;

import org.eclipse.jetty9.server.handler.ContextHandler;

public class Request {
    public native String getMethod();

    public native boolean isSecure();

    public native String getRequestURI();

    public native String getQueryString();

    public native String getHeader(String name);

    public native Object getAttribute(String name);

    public native void setAttribute(String name, Object value);

    public native Response getResponse();

    public native HttpChannelState getHttpChannelState();

    public native ContextHandler.Context getErrorContext();
}
