package sample.jms;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import javax.jms.JMSException;
import javax.jms.Message;

/** Adds up the amounts in a known number of messages. */
final class Ledger {
    private final AtomicLong total = new AtomicLong();
    private final CountDownLatch outstanding;

    Ledger(int messages) {
        outstanding = new CountDownLatch(messages);
    }

    void add(Message message) {
        try {
            total.addAndGet(message.getIntProperty("amount"));
        } catch (JMSException e) {
            throw new IllegalStateException(e);
        } finally {
            outstanding.countDown();
        }
    }

    long awaitTotal() throws InterruptedException {
        outstanding.await();
        return total.get();
    }
}
