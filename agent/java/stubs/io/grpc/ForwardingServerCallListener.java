package io.grpc;

public abstract class ForwardingServerCallListener<Q> extends ServerCall.Listener<Q> {
    public abstract static class SimpleForwardingServerCallListener<Q> extends ForwardingServerCallListener<Q> {
        protected SimpleForwardingServerCallListener(ServerCall.Listener<Q> delegate) {}
    }
}
