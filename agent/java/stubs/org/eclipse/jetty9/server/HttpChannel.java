package org.eclipse.jetty9.server;

public class HttpChannel {
    public native Connector getConnector();

    public interface Listener {
        void onBeforeDispatch(Request request);

        void onDispatchFailure(Request request, Throwable failure);

        void onAfterDispatch(Request request);

        void onComplete(Request request);
    }
}
