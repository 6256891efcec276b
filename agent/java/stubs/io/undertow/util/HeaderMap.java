package io.undertow.util;

public abstract class HeaderMap {
    public abstract String getFirst(String name);
}
