package org.eclipse.jetty9.server;

public abstract class AbstractConnector implements Connector {
    public native HttpChannel.Listener getHttpChannelListeners();
}
