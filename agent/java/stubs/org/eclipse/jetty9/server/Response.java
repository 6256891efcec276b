package org.eclipse.jetty9.server;

public class Response {
    public native int getStatus();
}
