package io.undertow.server;

public abstract class AbstractServerConnection {
    public abstract HttpHandler getRootHandler();
}
