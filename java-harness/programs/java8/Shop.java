import java.util.ArrayList;
import java.util.List;

/** Methods of several kinds, for patterns to choose among. */
public final class Shop {
    @interface Timed {}

    static final class Cart {
        private final List<String> items = new ArrayList<>();
        private int count;

        void add(String item) {
            items.add(item);
            count++;
        }

        int count() {
            return count;
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3; i++) {
            buy();
        }
        log("closed");
    }

    static void buy() {
        Cart cart = new Cart();
        cart.add("tea");
        cart.add("milk");
        pay(cart.count());
    }

    @Timed
    static void pay(int amount) {
        log("paid " + amount);
    }

    static void log(String line) {
        System.out.println(line);
    }
}
