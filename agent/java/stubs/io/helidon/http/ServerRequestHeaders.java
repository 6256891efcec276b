package io.helidon.http;

import java.util.Optional;

public interface ServerRequestHeaders {
    Optional<String> first(HeaderName name);
}
