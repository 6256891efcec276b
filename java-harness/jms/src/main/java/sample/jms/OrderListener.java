package sample.jms;

import javax.jms.Message;
import javax.jms.MessageListener;

/** A listener that is a class. */
final class OrderListener implements MessageListener {
    private final Ledger ledger;

    OrderListener(Ledger ledger) {
        this.ledger = ledger;
    }

    @Override
    public void onMessage(Message message) {
        ledger.add(message);
    }
}
