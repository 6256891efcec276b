package org.eclipse.jetty.server;

import java.nio.ByteBuffer;
import org.eclipse.jetty.http.MetaData;
import org.eclipse.jetty.util.Callback;

public interface HttpStream {
    class Wrapper implements HttpStream {
        public Wrapper(HttpStream wrapped) {}

        public native void send(
                MetaData.Request request,
                MetaData.Response response,
                boolean last,
                ByteBuffer content,
                Callback callback);

        public native void succeeded();

        public native void failed(Throwable failure);
    }
}
