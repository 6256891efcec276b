package org.eclipse.jetty.http;

public interface HttpURI {
    String getPath();

    String getQuery();
}
