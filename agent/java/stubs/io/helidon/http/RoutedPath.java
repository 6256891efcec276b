package io.helidon.http;

import io.helidon.common.parameters.Parameters;

public interface RoutedPath {
    Parameters pathParameters();
}
