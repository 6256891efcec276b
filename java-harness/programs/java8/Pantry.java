import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * A cache that is full from the start and has its entries replaced at random, beside a site that
 * makes garbage at first and leaks in the last third. The heap is collected after each round.
 */
public final class Pantry {
    private static final int ROUNDS = 36;
    private static final byte[][] SHELVES = new byte[2_000][];
    private static final List<Object> LEAKED = new ArrayList<>();
    private static volatile Object sink;

    private Pantry() {}

    public static void main(String[] args) throws InterruptedException {
        for (int shelf = 0; shelf < SHELVES.length; shelf++) {
            restock(shelf);
        }
        Random dice = new Random(1);
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < 40; i++) {
                restock(dice.nextInt(SHELVES.length));
                sink = wrap();
                if (round >= ROUNDS * 2 / 3) {
                    LEAKED.add(sink);
                }
            }
            System.gc();
            Thread.sleep(20);
        }
    }

    private static void restock(int shelf) {
        SHELVES[shelf] = new byte[16_384];
    }

    private static Object wrap() {
        return new long[4_096];
    }
}
