package sample.ejb;

/** A checked exception, which the container passes to the caller as it is. */
public final class OutOfStock extends Exception {
    private static final long serialVersionUID = 1L;
}
