package harness.database;

import harness.launch.Options;
import harness.launch.Program;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;

/**
 * Relays TCP connections to a loopback port, adding a fixed delay to every round trip.
 *
 * <p>Bytes bound for the server go through a delay line: each piece is sent a fixed time after it was read. Sleeping
 * between a read and a write would instead charge a message that came in two pieces twice.
 */
public final class LatencyRelay {
    private static final int BACKLOG = 1024;

    private LatencyRelay() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> {
            int target = Options.parsePositive("--target-port", options.required("--target-port"));
            long nanos = options.time("--delay", Duration.ZERO).toNanos();
            String signal = options.text("--once", null);
            AtomicBoolean isOn = new AtomicBoolean(signal == null);
            LongSupplier delay = () -> {
                if (!isOn.get() && new File(signal).exists()) {
                    isOn.set(true);
                }
                return isOn.get() ? nanos : 0;
            };
            options.rejectUnknown();
            ServerSocket listener = new ServerSocket(0, BACKLOG, InetAddress.getByName(Program.LOOPBACK));
            new Thread(() -> accept(listener, target, delay), "relay-accept").start();
            return listener.getLocalPort();
        });
    }

    private static void accept(ServerSocket listener, int target, LongSupplier delay) {
        while (true) {
            try {
                Socket client = listener.accept();
                new Thread(() -> relay(client, target, delay), "relay-up").start();
            } catch (IOException e) {
                System.err.println("the relay cannot accept connections: " + e);
                System.exit(1);
            }
        }
    }

    private static void relay(Socket client, int target, LongSupplier delay) {
        ScheduledExecutorService line = Executors.newSingleThreadScheduledExecutor();
        try {
            Socket server = new Socket(Program.LOOPBACK, target);
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
            new Thread(() -> pump(server, client, Runnable::run), "relay-down").start();
            pump(client, server, send -> line.schedule(send, delay.getAsLong(), TimeUnit.NANOSECONDS));
        } catch (IOException e) {
            System.err.println("the relay cannot reach port " + target + ": " + e);
            close(client);
        } finally {
            line.shutdown();
        }
    }

    private static void pump(Socket from, Socket to, Executor sender) {
        byte[] buffer = new byte[1 << 16];
        try {
            InputStream input = from.getInputStream();
            for (int length = input.read(buffer); length >= 0; length = input.read(buffer)) {
                byte[] piece = Arrays.copyOf(buffer, length);
                sender.execute(() -> send(to, piece));
            }
        } catch (IOException e) {
            // A reset ends the connection just as its end does.
        }
        sender.execute(() -> close(to));
    }

    private static void send(Socket to, byte[] piece) {
        try {
            to.getOutputStream().write(piece);
        } catch (IOException e) {
            close(to);
        }
    }

    private static void close(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            System.err.println("the relay could not close a connection: " + e);
        }
    }
}
