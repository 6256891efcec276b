package io.helidon.webserver.http;

import java.util.List;

public abstract class Filters {
    public static native Filters create(ErrorHandlers handlers, List<Filter> filters);
}
