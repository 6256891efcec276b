package tracecast.listener;

import io.helidon.webserver.http.ErrorHandlers;
import io.helidon.webserver.http.Filter;
import io.helidon.webserver.http.FilterChain;
import io.helidon.webserver.http.Filters;
import io.helidon.webserver.http.RoutingRequest;
import io.helidon.webserver.http.RoutingResponse;
import java.util.ArrayList;
import java.util.List;

/** The first filter of each of Helidon's routings. Their filters are fixed, so the agent gives them a changed copy. */
final class HelidonFilter implements Filter {
    private static final HelidonFilter INSTANCE = new HelidonFilter();

    private HelidonFilter() {}

    /** Gives the filters to put in the place of the routing's, or null. */
    static Object attach(Object routing) throws ReflectiveOperationException {
        return changed(routing, true);
    }

    static Object detach(Object routing) throws ReflectiveOperationException {
        return changed(routing, false);
    }

    private static Filters changed(Object routing, boolean isWanted) throws ReflectiveOperationException {
        Object present = Requests.field(routing, "filters");
        List<Filter> filters = new ArrayList<>();
        boolean isThere = false;
        for (Object filter : (List<?>) Requests.field(present, "filters")) {
            if (filter == INSTANCE) {
                isThere = true;
            } else {
                filters.add((Filter) filter);
            }
        }
        if (isWanted) {
            filters.add(0, INSTANCE);
        }
        ErrorHandlers handlers = (ErrorHandlers) Requests.field(present, "errorHandlers");
        return isThere == isWanted ? null : Filters.create(handlers, filters);
    }

    @Override
    public void filter(FilterChain chain, RoutingRequest request, RoutingResponse response) {
        long id = 0;
        try {
            id = Requests.begin(Requests.HELIDON, HelidonReader.head(request, Requests.wantsQuery));
        } catch (Throwable error) {
            Requests.failed();
        }
        Throwable thrown = null;
        try {
            chain.proceed();
        } catch (Throwable error) {
            thrown = error;
            throw error;
        } finally {
            if (id != 0) {
                leave(id, request, response, thrown);
            }
        }
    }

    /** After a later filter's exception, Helidon has yet to choose the status. */
    private static void leave(long id, RoutingRequest request, RoutingResponse response, Throwable thrown) {
        int status = 0;
        String route = null;
        try {
            status = thrown == null ? response.status().code() : 0;
            route = HelidonReader.route(request, false);
        } catch (Throwable error) {
            Requests.failed();
        }
        Requests.leave(id, status, route, thrown);
    }
}
