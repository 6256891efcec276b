package shop;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.bson.RawBsonDocument;

/** Servers on loopback that speak just enough of a protocol, and answer its one real question late. */
final class Stub {
    static final int MILLIS = 20;

    /** Reads one message, and answers it. */
    interface Protocol {
        void turn(DataInputStream in, OutputStream out, int port) throws Exception;
    }

    private Stub() {}

    static int start(Protocol protocol) throws IOException {
        ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        daemon(() -> {
            while (true) {
                Socket client = server.accept();
                daemon(() -> serve(client, protocol));
            }
        });
        return server.getLocalPort();
    }

    private static Void serve(Socket client, Protocol protocol) throws Exception {
        try (client) {
            client.setTcpNoDelay(true);
            DataInputStream in = new DataInputStream(new BufferedInputStream(client.getInputStream()));
            while (true) {
                protocol.turn(in, client.getOutputStream(), client.getLocalPort());
            }
        }
    }

    private static void daemon(Callable<Void> work) {
        Thread thread = new Thread(new FutureTask<>(work), "stub");
        thread.setDaemon(true);
        thread.start();
    }

    /** With the path <code>/body</code> the head comes at once, and only the body is late. */
    static void http(DataInputStream in, OutputStream out, int port) throws Exception {
        String first = line(in);
        while (!line(in).isEmpty()) {
            continue;
        }
        String head = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n";
        boolean headFirst = first.contains("/body");
        out.write(bytes(headFirst ? head : ""));
        Thread.sleep(MILLIS);
        out.write(bytes(headFirst ? "ok" : head + "ok"));
    }

    static void redis(DataInputStream in, OutputStream out, int port) throws Exception {
        List<String> lines = new ArrayList<>();
        for (int left = 2 * Integer.parseInt(line(in).substring(1)); left > 0; left--) {
            lines.add(line(in));
        }
        Thread.sleep(lines.get(1).equals("GET") ? MILLIS : 0);
        out.write(bytes(lines.get(1).equals("HELLO") ? "-ERR unknown command 'HELLO'\r\n" : "+OK\r\n"));
    }

    /** A driver greets with OP_QUERY, which has an OP_REPLY, and goes on with OP_MSG. */
    static void mongo(DataInputStream in, OutputStream out, int port) throws Exception {
        final int query = 2004;
        int length = Integer.reverseBytes(in.readInt());
        ByteBuffer request = ByteBuffer.wrap(in.readNBytes(length - 4)).order(ByteOrder.LITTLE_ENDIAN);
        boolean isQuery = request.getInt(8) == query;
        Thread.sleep(new String(request.array(), StandardCharsets.ISO_8859_1).contains("dbStats") ? MILLIS : 0);
        String json = "{ok: 1, ismaster: true, minWireVersion: 0, maxWireVersion: 21}";
        ByteBuffer document = RawBsonDocument.parse(json).getByteBuffer().asNIO();
        int size = 16 + (isQuery ? 20 : 5) + document.remaining();
        ByteBuffer reply = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
        reply.putInt(size).putInt(0).putInt(request.getInt(0)).putInt(isQuery ? 1 : 2013).putInt(0);
        if (isQuery) {
            reply.putLong(0).putInt(0).putInt(1);
        } else {
            reply.put((byte) 0);
        }
        out.write(reply.put(document).array());
    }

    /** It trusts everyone, and knows only the simple form of a query. The first message has no type. */
    static void postgres(DataInputStream in, OutputStream out, int port) throws Exception {
        int type = in.readUnsignedByte();
        int length = type == 0 ? in.readUnsignedByte() << 16 | in.readUnsignedShort() : in.readInt();
        String text = new String(in.readNBytes(length - 4), StandardCharsets.ISO_8859_1);
        Thread.sleep(text.startsWith("update") ? MILLIS : 0);
        String welcome = message('R', "\0\0\0\0") + message('S', "server_version\0" + "17.0\0");
        out.write(bytes((type == 0 ? welcome : message('C', "UPDATE 1\0")) + message('Z', "I")));
    }

    private static String message(char type, String body) {
        return type + "\0\0\0" + (char) (body.length() + 4) + body;
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }

    private static String line(DataInputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().trim();
    }
}
