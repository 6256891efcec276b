package trade.domain;

/** A request that the brokerage turns down, through the customer's fault. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Refusal(String reason) {
        super(reason);
    }
}
