package sample.ejb;

import jakarta.ejb.Singleton;

/** Called by the message-driven bean, and directly. The container locks it. */
@Singleton
public class LedgerBean {
    private long total;

    public void add(int amount) {
        total = Math.addExact(total, amount);
    }

    public long total() {
        return total;
    }
}
