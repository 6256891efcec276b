package org.eclipse.jetty.http;

public class MetaData {
    public static class Request {}

    public static class Response {
        public native int getStatus();
    }
}
