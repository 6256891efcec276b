package shop;

import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.ManagedChannel;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.net.InetSocketAddress;
import java.util.logging.LogManager;
import truth.Truth;

/** One gRPC server on the shaded Netty, and one on the plain one. Each serves a service of its own name. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        InetSocketAddress any = new InetSocketAddress("127.0.0.1", 0);
        Orders shaded = new Orders("shop.Shaded");
        Orders plain = new Orders("shop.Plain");
        ManagedChannel first = start(io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder.forAddress(any), shaded);
        ManagedChannel second = start(io.grpc.netty.NettyServerBuilder.forAddress(any), plain);
        // An interceptor never sees a call of a method that is not there.
        boolean withUnknown = arguments.length == 0;
        new Client(first, shaded).load(withUnknown);
        new Client(second, plain).load(withUnknown);
        Truth.finish();
    }

    private static ManagedChannel start(ServerBuilder<?> builder, Orders service) throws Exception {
        Server server = builder.addService(service.definition()).build().start();
        return NettyChannelBuilder.forAddress(new InetSocketAddress("127.0.0.1", server.getPort())).usePlaintext().build();
    }
}
