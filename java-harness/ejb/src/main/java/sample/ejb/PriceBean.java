package sample.ejb;

import jakarta.ejb.Stateless;

/** Called by another bean only. */
@Stateless
public class PriceBean {
    private static final long UNIT_PRICE = 5;

    public long price(int quantity) {
        return Math.multiplyExact(UNIT_PRICE, quantity);
    }
}
