package io.helidon.webserver.http;

import io.helidon.http.HttpPrologue;
import io.helidon.http.RoutedPath;
import io.helidon.http.ServerRequestHeaders;
import java.util.Optional;

public interface ServerRequest {
    HttpPrologue prologue();

    ServerRequestHeaders headers();

    RoutedPath path();

    boolean isSecure();

    Optional<String> matchingPattern();
}
