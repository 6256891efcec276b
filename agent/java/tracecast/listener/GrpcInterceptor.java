package tracecast.listener;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The outermost interceptor of each gRPC server, which is the last in its array. Each event of a call is a
 * segment, and the call is answered when it is closed or cancelled.
 */
final class GrpcInterceptor implements ServerInterceptor {
    private static final GrpcInterceptor INSTANCE = new GrpcInterceptor();
    private static final Metadata.Key<String> TRACE_PARENT =
            Metadata.Key.of(Requests.TRACE_PARENT, Metadata.ASCII_STRING_MARSHALLER);

    private GrpcInterceptor() {}

    /** Gives the array to put in the place of the server's, or null. */
    static Object attach(Object server) throws ReflectiveOperationException {
        List<ServerInterceptor> all = interceptors(server);
        return !all.contains(INSTANCE) && all.add(INSTANCE) ? all.toArray(new ServerInterceptor[0]) : null;
    }

    static Object detach(Object server) throws ReflectiveOperationException {
        List<ServerInterceptor> all = interceptors(server);
        return all.remove(INSTANCE) ? all.toArray(new ServerInterceptor[0]) : null;
    }

    private static List<ServerInterceptor> interceptors(Object server) throws ReflectiveOperationException {
        return new ArrayList<>(Arrays.asList((ServerInterceptor[]) Requests.field(server, "interceptors")));
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        long id = 0;
        try {
            String name = call.getMethodDescriptor().getFullMethodName();
            id = Requests.beginNamed(Requests.GRPC, name, headers.get(TRACE_PARENT));
        } catch (Throwable error) {
            Requests.failed();
        }
        if (id == 0) {
            return next.startCall(call, headers);
        }
        Requests.suspend(id);
        try {
            return new Events<>(id, next.startCall(new Call<>(id, call), headers));
        } catch (Throwable error) {
            Requests.completeCall(id, "UNKNOWN", error);
            throw error;
        } finally {
            Requests.leave(id, 0, null, null);
        }
    }

    private static final class Call<Q, A> extends SimpleForwardingServerCall<Q, A> {
        private final long id;

        Call(long id, ServerCall<Q, A> call) {
            super(call);
            this.id = id;
        }

        @Override
        public void close(Status status, Metadata trailers) {
            if (status != null) {
                Requests.completeCall(id, status.getCode().name(), status.getCause());
            }
            super.close(status, trailers);
        }
    }

    private static final class Events<Q> extends SimpleForwardingServerCallListener<Q> {
        private static final int MESSAGE = 0;
        private static final int HALF_CLOSE = 1;
        private static final int READY = 2;

        private final long id;

        Events(long id, ServerCall.Listener<Q> listener) {
            super(listener);
            this.id = id;
        }

        @Override
        public void onMessage(Q message) {
            deliver(MESSAGE, message);
        }

        @Override
        public void onHalfClose() {
            deliver(HALF_CLOSE, null);
        }

        @Override
        public void onReady() {
            deliver(READY, null);
        }

        private void deliver(int event, Q message) {
            boolean isResumed = Requests.resume(Requests.GRPC, id);
            try {
                if (event == MESSAGE) {
                    super.onMessage(message);
                } else if (event == HALF_CLOSE) {
                    super.onHalfClose();
                } else {
                    super.onReady();
                }
            } catch (Throwable error) {
                Requests.completeCall(id, "UNKNOWN", error);
                throw error;
            } finally {
                if (isResumed) {
                    Requests.leave(id, 0, null, null);
                }
            }
        }

        @Override
        public void onCancel() {
            Requests.completeCall(id, "CANCELLED", null);
            super.onCancel();
        }

        /** If it is still open, the server has closed it below the interceptors, as for a broken message. */
        @Override
        public void onComplete() {
            Requests.completeCall(id, "UNKNOWN", null);
            super.onComplete();
        }
    }
}
