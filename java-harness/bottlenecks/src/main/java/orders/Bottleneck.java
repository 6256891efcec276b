package orders;

import java.util.Locale;

/** What can be planted. Each cure is the change that a forecast suggests. */
enum Bottleneck {
    NONE,
    /** Two connections; four when cured. */
    POOL,
    /** The stock is locked for all of a slow write; for half of it when cured. */
    LOCK,
    /** One query for each line of an order, on four connections; one for all lines when cured. */
    QUERY,
    /** An address is compared with many others by Commons Text; with half as many when cured. */
    METHOD,
    /** Three threads; six when cured. */
    THREADS;

    static Bottleneck named(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT));
    }
}
