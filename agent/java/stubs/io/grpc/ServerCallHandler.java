package io.grpc;

public interface ServerCallHandler<Q, A> {
    ServerCall.Listener<Q> startCall(ServerCall<Q, A> call, Metadata headers);
}
