package shop;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A gRPC service whose messages are empty. */
final class Prices implements MethodDescriptor.Marshaller<String> {
    private static final MethodDescriptor<String, String> QUOTE = MethodDescriptor.newBuilder(new Prices(), new Prices())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("Prices/Quote")
            .build();

    static int start() throws IOException {
        var service = ServerServiceDefinition.builder("Prices").addMethod(QUOTE, ServerCalls.asyncUnaryCall(Prices::answer));
        var server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0)).addService(service.build());
        return server.build().start().getPort();
    }

    static String quote(Channel channel) {
        return ClientCalls.blockingUnaryCall(channel, QUOTE, CallOptions.DEFAULT, "");
    }

    private static void answer(String request, StreamObserver<String> reply) {
        CompletableFuture.delayedExecutor(Stub.MILLIS, TimeUnit.MILLISECONDS, Runnable::run).execute(() -> {
            reply.onNext("");
            reply.onCompleted();
        });
    }

    @Override
    public InputStream stream(String message) {
        return new ByteArrayInputStream(new byte[0]);
    }

    @Override
    public String parse(InputStream message) {
        return "";
    }
}
