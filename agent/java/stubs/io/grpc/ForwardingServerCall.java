package io.grpc;

public abstract class ForwardingServerCall<Q, A> extends ServerCall<Q, A> {
    public abstract static class SimpleForwardingServerCall<Q, A> extends ForwardingServerCall<Q, A> {
        protected SimpleForwardingServerCall(ServerCall<Q, A> delegate) {}
    }
}
