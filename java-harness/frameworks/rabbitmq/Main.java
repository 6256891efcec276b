package shop;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import java.util.List;
import java.util.logging.LogManager;
import org.springframework.amqp.core.AcknowledgeMode;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.DirectMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import truth.Task;
import truth.Truth;

/** RabbitMQ's client with a lambda and with a class, and both of Spring's containers. Its argument is the broker's port. */
public final class Main {
    private static final int MESSAGES = 20;

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(Integer.parseInt(arguments[0]));
        Channel channel = factory.newConnection().createChannel();
        for (String queue : List.of("orders", "prices", "payments", "audits")) {
            channel.queueDeclare(queue, false, false, false, null);
        }
        channel.exchangeDeclare("market", "topic");
        channel.queueBind("prices", "market", "price.*");
        for (int i = 0; i < MESSAGES; i++) {
            channel.basicPublish("market", "price." + i, null, new byte[1]);
            for (String queue : List.of("orders", "payments", "audits")) {
                channel.basicPublish("", queue, null, new byte[1]);
            }
        }
        Truth.ready();
        Task orders = new Task("rabbitmq orders", MESSAGES, 0);
        channel.basicConsume("orders", true, (tag, delivery) -> orders.run(), tag -> {});
        orders.await();
        Task prices = new Task("rabbitmq market", MESSAGES, 0);
        channel.basicConsume("prices", true, new DefaultConsumer(channel) {
            @Override
            public void handleDelivery(String tag, Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
                prices.run();
            }
        });
        prices.await();
        CachingConnectionFactory connections = new CachingConnectionFactory(factory);
        listen(new SimpleMessageListenerContainer(connections), "payments");
        listen(new DirectMessageListenerContainer(connections), "audits");
        Truth.finish();
    }

    private static void listen(AbstractMessageListenerContainer container, String queue) throws InterruptedException {
        Task task = new Task("rabbitmq " + queue, MESSAGES, 5);
        container.setQueueNames(queue);
        // The broker would deliver a rejected message again, at a time that nothing here waits for.
        container.setAcknowledgeMode(AcknowledgeMode.NONE);
        container.setMessageListener(message -> task.run());
        container.start();
        task.await();
    }
}
