package sample.ejb;

import jakarta.ejb.ActivationConfigProperty;
import jakarta.ejb.EJB;
import jakarta.ejb.EJBException;
import jakarta.ejb.MessageDriven;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import java.util.concurrent.Semaphore;

/** Enters each payment in the ledger. */
@MessageDriven(activationConfig = {
    @ActivationConfigProperty(propertyName = "destination", propertyValue = PaymentBean.QUEUE),
    @ActivationConfigProperty(propertyName = "destinationType", propertyValue = "jakarta.jms.Queue")
})
public class PaymentBean implements MessageListener {
    static final String QUEUE = "payments";
    /** Lets the sender wait without polling a bean, which would make the number of calls vary. */
    static final Semaphore HANDLED = new Semaphore(0);

    @EJB
    private LedgerBean ledger;

    @Override
    public void onMessage(Message message) {
        try {
            ledger.add(message.getIntProperty("amount"));
        } catch (JMSException e) {
            throw new EJBException(e);
        }
        HANDLED.release();
    }
}
