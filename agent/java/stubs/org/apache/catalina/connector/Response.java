package org.apache.catalina.connector;

public class Response {
    public native int getStatus();

    public native boolean isError();
}
