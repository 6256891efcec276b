package org.eclipse.jetty9.server;

public interface Connector {
    boolean addBean(Object bean);

    boolean removeBean(Object bean);

    <T> T getBean(Class<T> type);
}
