package org.eclipse.jetty9.server;

public class HttpChannel {
    public interface Listener {
        void onBeforeDispatch(Request request);

        void onDispatchFailure(Request request, Throwable failure);

        void onAfterDispatch(Request request);

        void onComplete(Request request);
    }
}
