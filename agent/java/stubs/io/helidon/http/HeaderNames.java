package io.helidon.http;

public abstract class HeaderNames {
    public static native HeaderName create(String name);
}
