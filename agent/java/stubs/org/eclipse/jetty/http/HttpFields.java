package org.eclipse.jetty.http;

public interface HttpFields {
    String get(String name);
}
