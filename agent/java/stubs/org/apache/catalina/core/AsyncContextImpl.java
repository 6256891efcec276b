package org.apache.catalina.core;

import jakarta.servlet.AsyncListener;

public class AsyncContextImpl {
    public native void addListener(AsyncListener listener);
}
