package shop;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.logging.LogManager;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.util.backoff.FixedBackOff;
import truth.Task;
import truth.Truth;

/** Consumers of records and of batches, in a plain poll loop and in Spring's container. Its argument is the broker's port. */
public final class Main {
    private static final int RECORDS = 40;
    private static final int PER_POLL = 5;
    private static String broker;

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        broker = "127.0.0.1:" + arguments[0];
        Map<String, Object> settings = Map.of("bootstrap.servers", broker);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (String topic : List.of("orders", "prices", "payments", "audits")) {
                for (int i = 0; i < RECORDS; i++) {
                    producer.send(new ProducerRecord<>(topic, "record " + i));
                }
            }
        }
        Truth.ready();
        Task orders = new Task("kafka orders", RECORDS, 0);
        poll("orders", orders, records -> {
            records.forEach(order -> orders.run());
            // A second pass is no more work.
            records.forEach(ConsumerRecord::offset);
        });
        Task prices = new Task("kafka prices (batch)", RECORDS, 0);
        poll("prices", prices, records -> records.partitions().forEach(it -> prices.run(records.records(it).size())));
        Task payments = new Task("kafka payments", RECORDS, 10);
        listen("payments", payments, (MessageListener<String, String>) payment -> payments.run());
        Task audits = new Task("kafka audits (batch)", RECORDS, 0);
        listen("audits", audits, (BatchMessageListener<String, String>) batch -> audits.run(batch.size()));
        Truth.finish();
    }

    private static Map<String, Object> settings(String group) {
        return Map.of(
                "bootstrap.servers", broker,
                "group.id", group,
                "auto.offset.reset", "earliest",
                "max.poll.records", PER_POLL,
                "fetch.max.wait.ms", 50,
                "key.deserializer", StringDeserializer.class,
                "value.deserializer", StringDeserializer.class);
    }

    private static void poll(String topic, Task task, Consumer<ConsumerRecords<String, String>> handler) {
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(settings(topic))) {
            consumer.subscribe(List.of(topic));
            while (task.left() > 0) {
                handler.accept(consumer.poll(Duration.ofMillis(100)));
            }
        }
    }

    private static void listen(String topic, Task task, Object listener) throws InterruptedException {
        ContainerProperties properties = new ContainerProperties(topic);
        properties.setMessageListener(listener);
        var container = new KafkaMessageListenerContainer<>(new DefaultKafkaConsumerFactory<>(settings(topic)), properties);
        container.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(0, 0)));
        container.start();
        task.await();
        container.stop();
    }
}
