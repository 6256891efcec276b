package org.apache.catalina.connector;

import org.apache.catalina.core.AsyncContextImpl;
import org.apache.catalina.mapper.MappingData;

public class Request {
    public native Object getAttribute(String name);

    public native Object getNote(String name);

    public native void setNote(String name, Object value);

    public native MappingData getMappingData();

    public native boolean isAsync();

    public native AsyncContextImpl getAsyncContextInternal();
}
