package io.undertow.server;

public interface OpenListener {
    HttpHandler getRootHandler();

    void setRootHandler(HttpHandler handler);
}
