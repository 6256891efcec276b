package shop;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import truth.Http;
import truth.Truth;

/** A service with unary and streaming methods, and with each way to fail. Its messages are empty. */
final class Orders {
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    /** Released when a call that will never be answered has arrived, and again when it is cancelled. */
    final Semaphore hanging = new Semaphore(0);
    /** A channel to its own server. */
    volatile Channel own;
    private final String name;

    Orders(String name) {
        this.name = name;
    }

    String name(String method) {
        return name + "/" + method;
    }

    MethodDescriptor<String, String> method(String method) {
        boolean streams = method.equals("Chat");
        return MethodDescriptor.newBuilder(new Empty(), new Empty())
                .setType(streams ? MethodDescriptor.MethodType.BIDI_STREAMING : MethodDescriptor.MethodType.UNARY)
                .setFullMethodName(name(method))
                .build();
    }

    ServerServiceDefinition definition() {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(name);
        unary(service, "Get", (message, reply) -> later("Get", Http.ORDER_MILLIS, reply));
        unary(service, "Crowd", (message, reply) -> later("Crowd", Http.CART_MILLIS, reply));
        unary(service, "Relay", (message, reply) -> relay(reply));
        unary(service, "Inner", (message, reply) -> later("Inner", 4 * Http.ORDER_MILLIS, reply));
        unary(service, "Broken", (message, reply) -> reply.onError(Status.INTERNAL.asException()));
        unary(service, "Refused", (message, reply) -> reply.onError(Status.INVALID_ARGUMENT.asException()));
        unary(service, "Crash", (message, reply) -> {
            throw new IllegalStateException("out of stock");
        });
        unary(service, "Hang", (message, reply) -> {
            ((ServerCallStreamObserver<String>) reply).setOnCancelHandler(hanging::release);
            hanging.release();
        });
        return service.addMethod(method("Chat"), ServerCalls.asyncBidiStreamingCall(reply -> echo("Chat", reply))).build();
    }

    private void unary(ServerServiceDefinition.Builder service, String method, ServerCalls.UnaryMethod<String, String> code) {
        service.addMethod(method(method), ServerCalls.asyncUnaryCall(code));
    }

    private void later(String method, int millis, StreamObserver<String> reply) {
        Truth.Request request = Truth.begin(name(method));
        String text = request.work();
        Runnable answer = () -> {
            reply.onNext(text);
            request.end();
            reply.onCompleted();
        };
        TIMER.schedule(answer, millis, TimeUnit.MILLISECONDS);
    }

    private void relay(StreamObserver<String> reply) {
        StreamObserver<String> answers = echo("Relay", reply);
        ClientCalls.asyncUnaryCall(own.newCall(method("Inner"), CallOptions.DEFAULT), "", answers);
    }

    /** Works on each message, and answers it. */
    private StreamObserver<String> echo(String method, StreamObserver<String> reply) {
        Truth.Request request = Truth.begin(name(method));
        return new StreamObserver<>() {
            @Override
            public void onNext(String message) {
                reply.onNext(request.work());
            }

            @Override
            public void onError(Throwable error) {}

            @Override
            public void onCompleted() {
                request.end();
                reply.onCompleted();
            }
        };
    }

    private static final class Empty implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String message) {
            return new ByteArrayInputStream(new byte[0]);
        }

        @Override
        public String parse(InputStream in) {
            return "";
        }
    }
}
