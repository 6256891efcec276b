package org.eclipse.jetty.server.handler;

import java.util.EventListener;
import org.eclipse.jetty.server.Context;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;

public class ContextHandler extends Handler.Wrapper {
    public interface ContextScopeListener extends EventListener {
        void enterScope(Context context, Request request);

        void exitScope(Context context, Request request);
    }

    public native boolean addEventListener(EventListener listener);

    public native boolean removeEventListener(EventListener listener);
}
