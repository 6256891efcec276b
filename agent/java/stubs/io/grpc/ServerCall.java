package io.grpc;

public abstract class ServerCall<Q, A> {
    public native MethodDescriptor<Q, A> getMethodDescriptor();

    public native void close(Status status, Metadata trailers);

    public abstract static class Listener<Q> {
        public native void onMessage(Q message);

        public native void onHalfClose();

        public native void onReady();

        public native void onCancel();

        public native void onComplete();
    }
}
