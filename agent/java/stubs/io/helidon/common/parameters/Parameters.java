package io.helidon.common.parameters;

import java.util.Set;

public interface Parameters {
    Set<String> names();

    String get(String name);
}
