package shop;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerUpgradeHandler;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2ServerUpgradeCodec;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import truth.Connections;
import truth.Http;
import truth.Load;
import truth.Truth;

/** Netty alone, 4.1 or 4.2. A request works on the event loop, waits for its timer, and is answered by another executor. */
public final class Main {
    private static final EventExecutor WORKER = new DefaultEventExecutor();
    /** More than the kernel's buffers hold. */
    private static final int DOWNLOAD_BYTES = 24 << 20;
    private static final byte[] DONE = "done".getBytes(StandardCharsets.ISO_8859_1);
    private static volatile Truth.Request download;

    private Main() {}

    @SuppressWarnings("deprecation")
    public static void main(String[] arguments) throws Exception {
        Channel server = new ServerBootstrap().group(new NioEventLoopGroup(2)).channel(NioServerSocketChannel.class)
                .option(ChannelOption.SO_BACKLOG, Load.CROWD).childHandler(new Connection())
                .bind("127.0.0.1", 0).sync().channel();
        int port = ((InetSocketAddress) server.localAddress()).getPort();
        Http.withPaths(port).usualLoad();
        Connections.pipeline(port);
        Connections.multiplex(port);
        Connections.abandon(port);
        Load.inTurn("GET /download", 1, number -> () -> readSlowly(port));
        Truth.finish();
    }

    /** The handler is done long before the last byte can leave. */
    private static Load.Answer readSlowly(int port) throws Exception {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            Connections.send(socket, "/download");
            socket.getInputStream().read();
            Thread.sleep(300);
            download.end();
            socket.getInputStream().skipNBytes(DOWNLOAD_BYTES);
        }
        return new Load.Answer(Truth.Outcome.OK, 200);
    }

    private static final class Connection extends ChannelInitializer<Channel> {
        @Override
        protected void initChannel(Channel channel) {
            HttpServerCodec codec = new HttpServerCodec();
            HttpServerUpgradeHandler upgrade = new HttpServerUpgradeHandler(codec, protocol -> new Http2ServerUpgradeCodec(
                    Http2FrameCodecBuilder.forServer().build(), new Http2MultiplexHandler(new Stream(), new Upgraded())));
            channel.pipeline().addLast(codec, upgrade, new Shop());
        }
    }

    private static final class Stream extends ChannelInitializer<Channel> {
        @Override
        protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new Http2StreamFrameToHttpObjectCodec(true), new Shop());
        }
    }

    /** The first stream gets no headers: its request came by HTTP/1.1. */
    private static final class Upgraded extends ChannelInitializer<Channel> {
        @Override
        protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new Http2StreamFrameToHttpObjectCodec(true));
            serve(channel, "streams");
        }
    }

    private static final class Shop extends SimpleChannelInboundHandler<HttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
            Channel channel = context.channel();
            String kind = request.uri().split("/")[1];
            if (Connections.KINDS.contains(kind)) {
                serve(channel, kind);
            } else if (kind.equals("abandoned")) {
                channel.closeFuture().addListener(closed -> channel.eventLoop().execute(Connections.ABANDONED::release));
                Connections.ABANDONED.release();
            } else if (kind.equals("download")) {
                download = Truth.begin("GET /download");
                answer(channel, 200, new byte[DOWNLOAD_BYTES]);
            } else {
                answer(channel, kind.equals("broken") ? 500 : 404, DONE);
            }
        }
    }

    private static void serve(Channel channel, String kind) {
        Truth.Request request = Connections.begin(kind);
        request.work();
        Runnable finish = () -> {
            request.work();
            request.end();
            answer(channel, 200, DONE);
        };
        channel.eventLoop().schedule(() -> WORKER.execute(finish), Connections.millis(kind), TimeUnit.MILLISECONDS);
    }

    private static void answer(Channel channel, int status, byte[] body) {
        var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status), Unpooled.wrappedBuffer(body));
        HttpUtil.setContentLength(response, body.length);
        channel.writeAndFlush(response);
    }
}
