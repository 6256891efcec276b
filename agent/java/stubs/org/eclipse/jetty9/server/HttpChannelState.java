package org.eclipse.jetty9.server;

public class HttpChannelState {
    public native boolean isInitial();
}
