package io.grpc;

public abstract class Metadata {
    public static AsciiMarshaller<String> ASCII_STRING_MARSHALLER;

    public abstract <T> T get(Key<T> key);

    public interface AsciiMarshaller<T> {}

    public abstract static class Key<T> {
        public static native <T> Key<T> of(String name, AsciiMarshaller<T> marshaller);
    }
}
