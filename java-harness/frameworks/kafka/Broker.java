package shop;

import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;

/** A Kafka broker on loopback, with its data in the working folder. It prints its port, and ends with its input. */
public final class Broker {
    private Broker() {}

    public static void main(String[] arguments) throws Exception {
        int port;
        int controller;
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket first = new ServerSocket(0, 1, loopback); ServerSocket second = new ServerSocket(0, 1, loopback)) {
            port = first.getLocalPort();
            controller = second.getLocalPort();
        }
        Properties settings = new Properties();
        settings.put("process.roles", "broker,controller");
        settings.put("node.id", "1");
        settings.put("listeners", "PLAINTEXT://127.0.0.1:" + port + ",CONTROLLER://127.0.0.1:" + controller);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", "1@127.0.0.1:" + controller);
        settings.put("log.dirs", Path.of("data").toAbsolutePath().toString());
        settings.put("log.cleaner.dedupe.buffer.size", "2097152");
        settings.put("offsets.topic.num.partitions", "1");
        settings.put("offsets.topic.replication.factor", "1");
        settings.put("group.initial.rebalance.delay.ms", "0");
        settings.put("broker.session.timeout.ms", "300000");
        try (Writer file = Files.newBufferedWriter(Path.of("broker.properties"))) {
            settings.store(file, null);
        }
        String cluster = Uuid.randomUuid().toString();
        StorageTool.execute(new String[] {"format", "-t", cluster, "-c", "broker.properties"}, System.err);
        new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM).startup();
        System.out.println("port " + port);
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }
}
