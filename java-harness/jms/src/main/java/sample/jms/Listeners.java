package sample.jms;

import harness.launch.Program;
import harness.launch.ScratchFolder;
import javax.jms.Connection;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageListener;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;

/** Sends messages through a broker inside this JVM to two listeners: a class and a lambda. */
public final class Listeners {
    private Listeners() {}

    public static void main(String[] arguments) {
        Program.drive(arguments, Listeners::exchange);
    }

    private static void exchange(int count) throws Exception {
        // With no number to base its ids on, ActiveMQ gets one by listening on every interface for a moment.
        System.setProperty("activemq.idgenerator.localport", "1");
        BrokerService broker = new BrokerService();
        broker.setPersistent(false);
        broker.setUseJmx(false);
        broker.setDataDirectoryFile(ScratchFolder.create().toFile());
        broker.getSystemUsage().getMemoryUsage().setPercentOfJvmHeap(50);
        broker.start();

        Ledger orders = new Ledger(count);
        Ledger refunds = new Ledger(count);
        Connection connection = new ActiveMQConnectionFactory(broker.getVmConnectorURI()).createConnection();
        listen(connection, "orders", new OrderListener(orders));
        listen(connection, "refunds", message -> refunds.add(message));
        connection.start();
        send(connection, "orders", count);
        send(connection, "refunds", count);
        System.out.println("orders: " + orders.awaitTotal());
        System.out.println("refunds: " + refunds.awaitTotal());

        // Closing waits for the listeners to return.
        connection.close();
        broker.stop();
    }

    private static void listen(Connection connection, String queue, MessageListener listener) throws JMSException {
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        session.createConsumer(session.createQueue(queue)).setMessageListener(listener);
    }

    private static void send(Connection connection, String queue, int count) throws JMSException {
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        MessageProducer producer = session.createProducer(session.createQueue(queue));
        for (int amount = 1; amount <= count; amount++) {
            Message message = session.createMessage();
            message.setIntProperty("amount", amount);
            producer.send(message);
        }
    }
}
