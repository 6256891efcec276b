package io.grpc;

public interface ServerInterceptor {
    <Q, A> ServerCall.Listener<Q> interceptCall(ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next);
}
