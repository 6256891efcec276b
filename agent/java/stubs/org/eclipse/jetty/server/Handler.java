package org.eclipse.jetty.server;

import java.util.List;
import org.eclipse.jetty.util.Callback;

public interface Handler {
    boolean handle(Request request, Response response, Callback callback);

    interface Container extends Handler {
        List<Handler> getHandlers();
    }

    class Wrapper implements Container {
        public native Handler getHandler();

        @Override
        public native List<Handler> getHandlers();

        @Override
        public native boolean handle(Request request, Response response, Callback callback);

        public native boolean isStarted();
    }
}
