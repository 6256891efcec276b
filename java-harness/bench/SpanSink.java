import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import harness.launch.Program;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Accepts OTLP over HTTP on loopback, and keeps nothing. For each batch of spans it prints a line
 * "bytes COUNT", and for each name in the batch "spans COUNT KIND NAME".
 */
public final class SpanSink {
    // Field numbers in OTLP's trace.proto.
    private static final int RESOURCE_SPANS = 1;
    private static final int SCOPE_SPANS = 2;
    private static final int SPANS = 2;
    private static final int NAME = 5;
    private static final int KIND = 6;
    private static final String[] KINDS = {"unspecified", "internal", "server", "client", "producer", "consumer"};

    private SpanSink() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> {
            options.rejectUnknown();
            HttpServer server = HttpServer.create(new InetSocketAddress(Program.LOOPBACK, 0), 0);
            server.createContext("/", SpanSink::accept);
            server.start();
            return server.getAddress().getPort();
        });
    }

    private static void accept(HttpExchange exchange) throws IOException {
        byte[] body = readBody(exchange);
        if (exchange.getRequestURI().getPath().equals("/v1/traces")) {
            report(ByteBuffer.wrap(body));
        }
        exchange.getResponseHeaders().set("Content-Type", "application/x-protobuf");
        exchange.sendResponseHeaders(200, -1);
        exchange.close();
    }

    private static byte[] readBody(HttpExchange exchange) throws IOException {
        byte[] body = new byte[Integer.parseInt(exchange.getRequestHeaders().getFirst("Content-Length"))];
        new DataInputStream(exchange.getRequestBody()).readFully(body);
        return body;
    }

    private static void report(ByteBuffer batch) {
        Map<String, Integer> counts = new TreeMap<>();
        for (ByteBuffer resource : fields(batch, RESOURCE_SPANS)) {
            for (ByteBuffer scope : fields(resource, SCOPE_SPANS)) {
                for (ByteBuffer span : fields(scope, SPANS)) {
                    counts.merge(describe(span), 1, Integer::sum);
                }
            }
        }
        System.out.println("bytes " + batch.remaining());
        counts.forEach((span, count) -> System.out.println("spans " + count + " " + span));
    }

    private static String describe(ByteBuffer span) {
        String kind = KINDS[0];
        String name = "";
        for (ByteBuffer value : fields(span, KIND)) {
            kind = KINDS[varint(value)];
        }
        for (ByteBuffer value : fields(span, NAME)) {
            name = StandardCharsets.UTF_8.decode(value).toString();
        }
        return kind + " " + name;
    }

    /** The bytes of each value that a protobuf message has for a field. */
    private static List<ByteBuffer> fields(ByteBuffer message, int number) {
        List<ByteBuffer> values = new ArrayList<>();
        ByteBuffer rest = message.slice();
        while (rest.hasRemaining()) {
            int tag = varint(rest);
            int length = length(tag & 7, rest);
            if (tag >>> 3 == number) {
                values.add(ByteBuffer.wrap(rest.array(), rest.arrayOffset() + rest.position(), length));
            }
            rest.position(rest.position() + length);
        }
        return values;
    }

    /** Of the value that follows. It consumes a prefix that gives the length. */
    private static int length(int wireType, ByteBuffer rest) {
        switch (wireType) {
            case 0:
                ByteBuffer ahead = rest.slice();
                varint(ahead);
                return ahead.position();
            case 1:
                return Long.BYTES;
            case 2:
                return varint(rest);
            case 5:
                return Integer.BYTES;
            default:
                throw new IllegalArgumentException("protobuf has no wire type " + wireType);
        }
    }

    private static int varint(ByteBuffer bytes) {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes.get();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return (int) value;
            }
        }
    }
}
