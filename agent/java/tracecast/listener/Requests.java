package tracecast.listener;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * What a listener tells the agent. The agent defines a copy of this class in each container's loader.
 *
 * <p>A request is known by its number, and 0 is a request that is not recorded. Each {@code begin}
 * or {@code resume} that succeeds is followed by a {@code leave} on the same thread.
 */
final class Requests {
    static final int TOMCAT = 0;
    static final int JETTY_9 = 1;
    static final int JETTY = 2;
    static final int HTTP_SERVER = 3;
    static final int UNDERTOW = 4;
    static final int HELIDON = 5;
    static final int GRPC = 6;

    static final String TRACE_PARENT = "traceparent";
    static final String SPRING_PATTERN = "org.springframework.web.servlet.HandlerMapping.bestMatchingPattern";
    static final String SPRING_CONTEXT = "org.springframework.web.servlet.DispatcherServlet.CONTEXT";

    private static final int LONGEST_TRACE_PARENT = 200;
    private static final int MOST_APPLICATIONS = 64;
    private static final CopyOnWriteArrayList<Application> APPLICATIONS = new CopyOnWriteArrayList<>();

    /** Whether a rule names a query parameter. */
    static volatile boolean wantsQuery;
    /** For the tests, which must show that a listener's failure does not reach the container. */
    private static volatile boolean isFaulty;

    private Requests() {}

    /** The agent calls this before it adds listeners. */
    static void configure(boolean query, boolean faulty) {
        wantsQuery = query;
        isFaulty = faulty;
    }

    /**
     * What names a request, as one text, since each would take four JNI calls to read. The mapping is the path or
     * pattern under which the application has deployed whatever serves it.
     */
    static String head(boolean isSecure, String verb, String traceParent, String mapping, String path, String query) {
        if (isFaulty) {
            throw new IllegalStateException("the injected fault");
        }
        StringBuilder head = new StringBuilder(128).append(isSecure ? "https\n" : "\n").append(verb).append('\n');
        if (traceParent != null && traceParent.length() <= LONGEST_TRACE_PARENT) {
            head.append(traceParent);
        }
        head.append('\n').append(mapping).append('\n').append(path).append('\n');
        return (query == null ? head : head.append(query)).toString();
    }

    /**
     * The route that Spring MVC matched last, from the request's attributes, or else empty. It may be the route
     * of a forward or an error page, so the agent is also shown the context that declares the routes, if one is given.
     */
    static String springRoute(String prefix, Object pattern, Object context) {
        if (context != null) {
            introduce(context, prefix);
        }
        // The handler of static files takes whatever nothing else does, which says less than the path.
        if (!(pattern instanceof String) || pattern.equals("/**")) {
            return "";
        }
        return prefix.concat((String) pattern);
    }

    private static void introduce(Object context, String prefix) {
        for (Application known : APPLICATIONS) {
            Object other = known.get();
            if (other == context && known.prefix.equals(prefix)) {
                return;
            } else if (other == null) {
                APPLICATIONS.remove(known);
            }
        }
        if (APPLICATIONS.size() < MOST_APPLICATIONS) {
            APPLICATIONS.add(new Application(context, prefix));
            foundApplication(context, prefix);
        }
    }

    /** The value of a private field that an object's own class declares. */
    static Object field(Object object, String name) throws ReflectiveOperationException {
        Field field = object.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(object);
    }

    static native long begin(int container, String head);

    /** For a request that is not HTTP. The trace parent may be null. */
    static native long beginNamed(int container, String name, String traceParent);

    /** The thread's request is not answered until {@link #complete}, even if the thread leaves it. */
    static native void suspend(long request);

    /** The thread goes on with a suspended request. False if it has been answered, or the thread is in one. */
    static native boolean resume(int container, long request);

    /** A status of 0 or less is not known yet. The route and the error may be null. */
    static native void leave(long request, int status, String route, Throwable error);

    /** Answers a suspended request, from any thread. Only the first call counts. */
    static native void complete(long request, int status, Throwable error);

    /** The same with the name of one of gRPC's status codes. */
    static native void completeCall(long request, String code, Throwable error);

    /** A listener has thrown an exception, and has kept it from the container. */
    static native void failed();

    private static native void foundApplication(Object context, String prefix);

    /** Weak, so that an application that is undeployed can be collected. */
    private static final class Application extends WeakReference<Object> {
        final String prefix;

        Application(Object context, String prefix) {
            super(context);
            this.prefix = prefix;
        }
    }
}
