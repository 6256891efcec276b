package org.eclipse.jetty.server;

public interface Context {
    String getContextPath();
}
