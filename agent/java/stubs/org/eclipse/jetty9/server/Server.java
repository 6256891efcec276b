package org.eclipse.jetty9.server;

public class Server {
    public native Connector[] getConnectors();
}
