package org.eclipse.jetty9.server.handler;

public class ContextHandler {
    public class Context {
        public native String getContextPath();
    }
}
