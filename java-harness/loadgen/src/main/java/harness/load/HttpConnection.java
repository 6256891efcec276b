package harness.load;

import harness.launch.Program;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

/**
 * One keep-alive connection to a loopback port, with one cookie.
 *
 * <p>The JDK's clients cost several times more CPU, which would be taken from the server under test, and they repeat
 * failed requests unasked, which would spoil the counts.
 */
final class HttpConnection {
    private final int port;
    private final int timeoutMillis;
    /** Null when requests carry no token. */
    private final String bearer;
    private final byte[] buffer = new byte[8192];
    private final StringBuilder text = new StringBuilder();
    private Socket socket;
    private int position;
    private int limit;
    private String cookie;

    HttpConnection(int port, int timeoutMillis, String bearer) {
        this.port = port;
        this.timeoutMillis = timeoutMillis;
        this.bearer = bearer;
    }

    boolean hasCookie() {
        return cookie != null;
    }

    void forgetCookie() {
        cookie = null;
    }

    /** Connects, unless it is connected already. */
    void open() throws IOException {
        if (socket == null) {
            socket = new Socket(Proxy.NO_PROXY);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(timeoutMillis);
            socket.connect(new InetSocketAddress(Program.LOOPBACK, port), timeoutMillis);
        }
    }

    /** Sends the request once, reads the whole response, and returns its status. */
    int exchange(Request request) throws IOException {
        socket.getOutputStream().write(encode(request));
        try {
            return readResponse();
        } catch (NumberFormatException | IndexOutOfBoundsException e) {
            throw new IOException("the response is not HTTP, at '" + text + "'", e);
        }
    }

    void close() {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException e) {
            System.err.println("could not close a connection: " + e);
        }
        socket = null;
        position = 0;
        limit = 0;
    }

    private byte[] encode(Request request) {
        text.setLength(0);
        text.append(request.form == null ? "GET " : "POST ").append(request.path);
        text.append(" HTTP/1.1\r\nHost: ").append(Program.LOOPBACK).append(':').append(port);
        if (cookie != null) {
            text.append("\r\nCookie: ").append(cookie);
        }
        if (bearer != null) {
            text.append("\r\nAuthorization: Bearer ").append(bearer);
        }
        if (request.form == null) {
            text.append("\r\n\r\n");
        } else {
            text.append("\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: ");
            text.append(request.form.length()).append("\r\n\r\n").append(request.form);
        }
        return text.toString().getBytes(StandardCharsets.ISO_8859_1);
    }

    private int readResponse() throws IOException {
        int status = Integer.parseInt(readLine().substring(9, 12));
        long length = status == 204 || status == 304 ? 0 : -1;
        boolean chunked = false;
        boolean closing = false;
        for (String line = readLine(); !line.isEmpty(); line = readLine()) {
            if (isHeader(line, "Content-Length:")) {
                length = Long.parseLong(valueOf(line));
            } else if (isHeader(line, "Transfer-Encoding:")) {
                chunked = true;
            } else if (isHeader(line, "Connection:")) {
                closing = valueOf(line).equalsIgnoreCase("close");
            } else if (isHeader(line, "Set-Cookie:")) {
                cookie = valueOf(line).split(";", 2)[0];
            }
        }
        if (chunked) {
            skipChunks();
        } else if (length >= 0) {
            skip(length);
        } else {
            closing = true;
            while (socket.getInputStream().read(buffer) >= 0) {
                // A body of no stated length runs to the end of the connection.
            }
        }
        if (closing) {
            close();
        }
        return status;
    }

    private static boolean isHeader(String line, String name) {
        return line.regionMatches(true, 0, name, 0, name.length());
    }

    private static String valueOf(String header) {
        return header.substring(header.indexOf(':') + 1).trim();
    }

    private void skipChunks() throws IOException {
        for (long size = readChunkSize(); size > 0; size = readChunkSize()) {
            skip(size + "\r\n".length());
        }
        while (!readLine().isEmpty()) {
            // Trailers are of no interest.
        }
    }

    private long readChunkSize() throws IOException {
        return Long.parseLong(readLine().split(";", 2)[0], 16);
    }

    private String readLine() throws IOException {
        text.setLength(0);
        while (true) {
            fill();
            char next = (char) (buffer[position++] & 0xff);
            if (next == '\n') {
                return text.toString();
            } else if (next != '\r') {
                text.append(next);
            }
        }
    }

    private void skip(long bytes) throws IOException {
        for (long left = bytes; left > 0; ) {
            fill();
            int step = (int) Math.min(left, limit - position);
            position += step;
            left -= step;
        }
    }

    private void fill() throws IOException {
        if (position == limit) {
            position = 0;
            limit = socket.getInputStream().read(buffer);
            if (limit < 0) {
                throw new EOFException("the server closed the connection");
            }
        }
    }
}
