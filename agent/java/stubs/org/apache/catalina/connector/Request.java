package org.apache.catalina.connector;

import org.apache.catalina.core.AsyncContextImpl;

public class Request {
    public native Object getAttribute(String name);

    public native Object getNote(String name);

    public native void setNote(String name, Object value);

    public native boolean isAsync();

    public native AsyncContextImpl getAsyncContextInternal();
}
