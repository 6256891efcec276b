package io.grpc;

public abstract class Status {
    public abstract Code getCode();

    public abstract Throwable getCause();

    public enum Code {}
}
