package sample.ejb;

import jakarta.annotation.Resource;
import jakarta.ejb.Stateless;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;

/** Called directly, and sends a message when its transaction commits. */
@Stateless
public class TillBean {
    @Resource
    private ConnectionFactory connections;

    public void pay(int amount) throws JMSException {
        try (Connection connection = connections.createConnection();
                Session session = connection.createSession()) {
            Message payment = session.createMessage();
            payment.setIntProperty("amount", amount);
            session.createProducer(session.createQueue(PaymentBean.QUEUE)).send(payment);
        }
    }
}
