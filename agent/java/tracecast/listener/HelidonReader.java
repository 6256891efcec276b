package tracecast.listener;

import io.helidon.common.parameters.Parameters;
import io.helidon.http.HeaderName;
import io.helidon.http.HeaderNames;
import io.helidon.http.HttpPrologue;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;

/** Reads Helidon's requests, for its filter and for the hooks. Each method gives null for another object. */
final class HelidonReader {
    private static final HeaderName TRACE_PARENT = HeaderNames.create(Requests.TRACE_PARENT);
    /** Early releases of Helidon 4 do not tell the route. */
    private static boolean lacksRoutes;

    private HelidonReader() {}

    static String head(Object object, boolean withQuery) {
        if (!(object instanceof ServerRequest)) {
            return null;
        }
        ServerRequest request = (ServerRequest) object;
        HttpPrologue prologue = request.prologue();
        return Requests.head(
                request.isSecure(),
                prologue.method().text(),
                request.headers().first(TRACE_PARENT).orElse(null),
                "",
                prologue.uriPath().rawPath(),
                withQuery ? prologue.query().rawValue() : null);
    }

    static String status(Object object, boolean unused) {
        return object instanceof ServerResponse ? Integer.toString(((ServerResponse) object).status().code()) : null;
    }

    /** Empty if it has none. A handler of all paths has "null" for its pattern, or a wildcard. */
    static String route(Object object, boolean unused) {
        if (!(object instanceof ServerRequest)) {
            return null;
        }
        ServerRequest request = (ServerRequest) object;
        try {
            String pattern = lacksRoutes ? "" : request.matchingPattern().orElse("");
            boolean isRoute = !pattern.isEmpty() && !pattern.endsWith("null") && !pattern.equals("/*");
            return isRoute ? withoutValues(pattern, request.path().pathParameters()) : "";
        } catch (LinkageError error) {
            lacksRoutes = true;
            return "";
        }
    }

    /** The pattern of a service's route begins with the path that matched the service, values and all. */
    private static String withoutValues(String pattern, Parameters parameters) {
        String route = pattern.concat("/");
        for (String name : parameters.names()) {
            if (!isDeclared(route, name)) {
                String value = "/" + parameters.get(name) + "/";
                int at = route.lastIndexOf(value);
                if (at < 0) {
                    return "";
                }
                route = route.substring(0, at) + "/{" + name + "}/" + route.substring(at + value.length());
            }
        }
        return route;
    }

    private static boolean isDeclared(String route, String name) {
        return route.contains(name.concat("}")) || route.contains(name.concat(":"));
    }
}
