package io.grpc;

public abstract class MethodDescriptor<Q, A> {
    public abstract String getFullMethodName();
}
