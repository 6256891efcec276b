import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;

/** A root that reaches its callees in each way that Java has, beside code that it never reaches. */
public final class Reach {
    static int sink;

    private Reach() {}

    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        Pricer[] pricers = {new Flat(), new Discounted(), new Inheriting(), new Defaulted()};
        Api api = new Api(pricers, Rules.make(), pool);
        new Unrelated().price(1);
        for (int request = 0; request < 3; request++) {
            sink += api.checkout(request);
            if (request == 0) {
                pricers[0] = load("Reach$Replacement");
            }
        }
        pool.shutdown();
        System.out.println(sink);
    }

    static Pricer load(String name) throws Exception {
        return (Pricer) Class.forName(name).getDeclaredConstructor().newInstance();
    }

    /** The loop keeps a method from counting as trivial. */
    static final class Sums {
        private Sums() {}

        static int upTo(int last) {
            int sum = 0;
            for (int each = 0; each <= last; each++) {
                sum += each;
            }
            return sum;
        }
    }

    static final class Api {
        private final Pricer[] pricers;
        private final IntUnaryOperator[] rules;
        private final ExecutorService pool;

        Api(Pricer[] pricers, IntUnaryOperator[] rules, ExecutorService pool) {
            this.pricers = pricers;
            this.rules = rules;
            this.pool = pool;
        }

        int checkout(int order) throws Exception {
            int total = 0;
            for (Pricer pricer : pricers) {
                total += pricer.price(order);
            }
            for (IntUnaryOperator rule : rules) {
                total += rule.applyAsInt(order);
            }
            Map<Key, Integer> stock = new HashMap<>();
            stock.put(new Key(order), total);
            total += pool.submit(() -> Audit.write(order)).get();
            return order < 2 ? total : total + load("Reach$Late").price(order) + Table.SIZE;
        }
    }

    interface Pricer {
        int price(int order);
    }

    static class Flat implements Pricer {
        @Override
        public int price(int order) {
            return Sums.upTo(order);
        }
    }

    static final class Discounted extends Flat {
        @Override
        public int price(int order) {
            return super.price(order) - Sums.upTo(1);
        }
    }

    /** It is no {@link Pricer}, and yet its method serves as one's. */
    static class Ancestor {
        public int price(int order) {
            return Sums.upTo(order + 1);
        }
    }

    static final class Inheriting extends Ancestor implements Pricer {}

    interface WithDefault extends Pricer {
        @Override
        default int price(int order) {
            return Sums.upTo(order + 2);
        }
    }

    static final class Defaulted implements WithDefault {}

    /** Loaded between two requests. */
    static final class Replacement implements Pricer {
        @Override
        public int price(int order) {
            return Sums.upTo(order + 3);
        }
    }

    abstract static class LateBase implements Pricer {
        @Override
        public int price(int order) {
            return extra(order);
        }

        abstract int extra(int order);
    }

    /** Loaded inside a request, before its superclass. */
    static final class Late extends LateBase {
        @Override
        int extra(int order) {
            return Sums.upTo(order + 4);
        }
    }

    /** Its lambdas are made before any request. */
    static final class Rules {
        private Rules() {}

        static IntUnaryOperator[] make() {
            return new IntUnaryOperator[] {order -> Sums.upTo(order + 5), Taxes::of};
        }
    }

    static final class Taxes {
        private Taxes() {}

        static int of(int order) {
            return Sums.upTo(order + 6);
        }
    }

    /** Only the JDK calls its methods. */
    static final class Key {
        private final int order;

        Key(int order) {
            this.order = order;
        }

        @Override
        public int hashCode() {
            return Sums.upTo(order);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Key && ((Key) other).order == order;
        }
    }

    static final class Audit {
        private Audit() {}

        static int write(int order) {
            return Sums.upTo(order + 7);
        }
    }

    static final class Table {
        static final int SIZE = Sums.upTo(8);

        private Table() {}
    }

    /** It has a method like a {@link Pricer}'s, and is none. */
    static final class Unrelated {
        int price(int order) {
            return Sums.upTo(order);
        }
    }
}
