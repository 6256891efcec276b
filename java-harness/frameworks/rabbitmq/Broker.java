package shop;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import org.apache.qpid.server.SystemLauncher;

/** Apache Qpid's broker, which speaks AMQP 0-9-1, on loopback. It prints its port, and ends with its input. */
public final class Broker {
    private Broker() {}

    public static void main(String[] arguments) throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        System.setProperty("shop.port", Integer.toString(port));
        System.setProperty("QPID_WORK", Path.of("").toAbsolutePath().toString());
        String configuration = Broker.class.getResource("/broker.json").toExternalForm();
        new SystemLauncher().startup(Map.of("type", "Memory", "initialConfigurationLocation", configuration));
        System.out.println("port " + port);
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }
}
