package sample.ejb;

import jakarta.ejb.EJB;
import jakarta.ejb.Stateless;

/** Called directly, and calls another bean. */
@Stateless
public class CheckoutBean {
    @EJB
    private PriceBean prices;

    public long checkout(int quantity) {
        return prices.price(quantity);
    }

    public void reserve() throws OutOfStock {
        throw new OutOfStock();
    }
}
