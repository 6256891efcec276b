package shop;

import io.grpc.Channel;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.net.InetSocketAddress;
import java.util.logging.LogManager;
import truth.Load;

/** One gRPC server on the shaded Netty, and one on the plain one. Each serves a service of its own name. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        InetSocketAddress any = new InetSocketAddress("127.0.0.1", 0);
        Orders shaded = new Orders("shop.Shaded");
        Orders plain = new Orders("shop.Plain");
        Channel first = start(io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder.forAddress(any), shaded);
        Channel second = start(io.grpc.netty.NettyServerBuilder.forAddress(any), plain);
        Load.run(arguments, new Client(first, shaded).refused(), () -> {
            new Client(first, shaded).load(arguments.length == 0);
            new Client(second, plain).load(arguments.length == 0);
        });
    }

    private static Channel start(ServerBuilder<?> builder, Orders service) throws Exception {
        Server server = builder.addService(service.definition()).build().start();
        InetSocketAddress address = new InetSocketAddress("127.0.0.1", server.getPort());
        service.own = NettyChannelBuilder.forAddress(address).usePlaintext().build();
        return service.own;
    }
}
