package shop;

import com.mongodb.client.MongoClients;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.grpc.ManagedChannelBuilder;
import io.lettuce.core.RedisClient;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.Result;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.bson.Document;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.HttpProtocol;
import reactor.netty.resources.ConnectionProvider;
import redis.clients.jedis.JedisPooled;
import truth.Http;
import truth.Load;
import truth.Truth;

/**
 * A route for each client, whose server answers late. It prints each route's peer. Each pool has a size of its own,
 * and a crowd that is larger.
 */
public final class Main {
    private static final int IN_TURN = 10;
    private static final int AT_ONCE = 12;
    private static final Duration LATE = Duration.ofMillis(Stub.MILLIS);
    private static final Map<String, Callable<?>> ROUTES = new LinkedHashMap<>();

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        int web = Stub.start(Stub::http);
        String site = "http://127.0.0.1:" + web;
        HttpClient jdk = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        HttpRequest stock = HttpRequest.newBuilder(URI.create("http://ann:s3cret@127.0.0.1:" + web + "/?s3cret")).build();
        jdkClients(jdk, stock, web);
        otherHttpClients(site, web);
        stores();
        brokers();
        var loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        ROUTES.put("/blocked", () -> loop.submit(Main::block).get());

        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 50);
        server.setExecutor(Executors.newFixedThreadPool(16));
        ROUTES.forEach((path, call) -> server.createContext(path, exchange -> serve(exchange, call)));
        // No thread waits for this one.
        System.out.println("/callback 127.0.0.1:" + web);
        server.createContext("/callback", exchange ->
                jdk.sendAsync(stock, BodyHandlers.ofString()).thenAccept(reply -> serve(exchange, reply::body)));
        server.start();

        Http http = Http.withPaths(server.getAddress().getPort());
        for (String path : ROUTES.keySet()) {
            Load.inTurn("GET " + path, IN_TURN, http.get(path, 204));
        }
        Load.inTurn("GET /callback", IN_TURN, http.get("/callback", 204));
        for (String path : new String[] {"/jedis", "/apache5", "/apache4", "/enqueue", "/webclient", "/mongo"}) {
            Load.atOnce("GET " + path, AT_ONCE, http.get(path, 204));
        }
        Truth.finish();
    }

    private static void jdkClients(HttpClient jdk, HttpRequest stock, int port) throws Exception {
        route("/send", port, () -> jdk.send(stock, BodyHandlers.ofString()));
        route("/sendasync", port, () -> jdk.sendAsync(stock, BodyHandlers.ofString()).join());
        RestClient rest = RestClient.builder().requestFactory(new JdkClientHttpRequestFactory(jdk)).build();
        route("/restclient", port, () -> rest.get().uri(stock.uri()).retrieve().body(String.class));
        Socket socket = new Socket("127.0.0.1", port);
        route("/socket", port, () -> {
            socket.getOutputStream().write(Stub.bytes("stock\n\n"));
            return socket.getInputStream().read(new byte[100]);
        });
    }

    private static void otherHttpClients(String site, int port) throws Exception {
        var manager = PoolingHttpClientConnectionManagerBuilder.create().setMaxConnPerRoute(3).build();
        var apache5 = HttpClients.custom().setConnectionManager(manager).build();
        route("/apache5", port, () -> apache5.execute(new HttpGet(site + "/body"), it -> EntityUtils.toString(it.getEntity())));
        var apache4 = org.apache.http.impl.client.HttpClients.custom().setMaxConnPerRoute(4).build();
        route("/apache4", port, () -> {
            try (var reply = apache4.execute(new org.apache.http.client.methods.HttpGet(site + "/body"))) {
                return reply.getEntity().getContent().readAllBytes();
            }
        });

        OkHttpClient okHttp = new OkHttpClient();
        route("/okhttp", port, () -> okHttp.newCall(new Request.Builder().url(site + "/body").build()).execute().body().string());
        route("/enqueue", port, () -> {
            CompletableFuture<String> body = new CompletableFuture<>();
            okHttp.newCall(new Request.Builder().url(site).build()).enqueue(new Callback() {
                @Override
                public void onResponse(Call call, Response reply) throws IOException {
                    body.complete(reply.body().string());
                }

                @Override
                public void onFailure(Call call, IOException error) {
                    body.completeExceptionally(error);
                }
            });
            return body.join();
        });

        var http2 = reactor.netty.http.server.HttpServer.create()
                .host("127.0.0.1")
                .protocol(HttpProtocol.H2C)
                .handle((request, reply) -> reply.sendHeaders().sendString(Mono.just("ok").delayElement(LATE)))
                .bindNow();
        OkHttpClient multiplexed = okHttp.newBuilder().protocols(List.of(Protocol.H2_PRIOR_KNOWLEDGE)).build();
        Request stream = new Request.Builder().url("http://127.0.0.1:" + http2.port() + "/stream").build();
        route("/multiplexed", http2.port(), () -> multiplexed.newCall(stream).execute().body().string());

        var netty = reactor.netty.http.client.HttpClient.create(ConnectionProvider.create("stock", 6));
        WebClient webClient = WebClient.builder().clientConnector(new ReactorClientHttpConnector(netty)).build();
        route("/webclient", port, () -> webClient.get().uri(site).retrieve().bodyToMono(String.class).block());
    }

    @SuppressWarnings("deprecation")
    private static void stores() throws Exception {
        int redis = Stub.start(Stub::redis);
        JedisPooled jedis = new JedisPooled("127.0.0.1", redis);
        jedis.getPool().setMaxTotal(2);
        jedis.getPool().setDurationBetweenEvictionRuns(Duration.ofMinutes(5));
        route("/jedis", redis, () -> jedis.get("cart"));
        var lettuce = RedisClient.create("redis://127.0.0.1:" + redis).connect().sync();
        route("/lettuce", redis, () -> lettuce.get("cart"));

        int mongo = Stub.start(Stub::mongo);
        String address = "mongodb://127.0.0.1:" + mongo + "/?maxPoolSize=7";
        var documents = MongoClients.create(address).getDatabase("shop");
        route("/mongo", mongo, () -> documents.runCommand(new Document("dbStats", 1)));
        var stream = com.mongodb.reactivestreams.client.MongoClients.create(address + "0").getDatabase("shop");
        route("/reactivemongo", mongo, () -> Mono.from(stream.runCommand(new Document("dbStats", 1))).block());

        int postgres = Stub.start(Stub::postgres);
        String url = "r2dbc:postgresql://ann:s3cret@127.0.0.1:" + postgres + "/shop?autodetectExtensions=false";
        var connection = Mono.from(ConnectionFactories.get(url).create()).block();
        route("/r2dbc", postgres, () ->
                Flux.from(connection.createStatement("update stock").execute()).flatMap(Result::getRowsUpdated).blockLast());
    }

    private static void brokers() throws Exception {
        int prices = Prices.start();
        var channel = ManagedChannelBuilder.forAddress("127.0.0.1", prices).usePlaintext().build();
        route("/grpc", prices, () -> Prices.quote(channel));

        int broker = Stub.start(Broker::turn);
        Map<String, Object> settings =
                Map.of("bootstrap.servers", "127.0.0.1:" + broker, "enable.idempotence", false, "linger.ms", 0);
        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        route("/kafka", broker, () -> producer.send(new ProducerRecord<>(Broker.TOPIC, "order")).get());
    }

    private static Void block() throws InterruptedException {
        Thread.sleep(Stub.MILLIS);
        return null;
    }

    /** The first call loads the client's classes and connects, outside any request. */
    private static void route(String path, int port, Callable<?> call) throws Exception {
        call.call();
        ROUTES.put(path, call);
        System.out.println(path + " 127.0.0.1:" + port);
    }

    private static void serve(HttpExchange exchange, Callable<?> call) {
        try (exchange) {
            call.call();
            exchange.sendResponseHeaders(204, -1);
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }
}
