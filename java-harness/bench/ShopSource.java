import java.util.Random;
import java.util.StringJoiner;

/**
 * Prints the source of {@code Shop}, a program with the shape of a server's code: layers of methods,
 * each of which calls a few of the lower ones always, or on a condition, or in a loop. So no two
 * requests take the same path. The source is the same every time.
 *
 * <p>{@code java Shop CALLS} serves requests until it has made that many calls, and then prints how
 * often it has called each method. The methods of {@code Layer0} are the transactions.
 */
public final class ShopSource {
    private static final int[] METHODS_BY_LAYER = {16, 24, 32, 40, 48, 56, 64, 64, 72, 84};
    private static final int MOST_CALLEES = 4;
    private static final int LONGEST_LOOP = 6;

    private static final String MAIN = """
        public final class Shop {
            static final int[] METHODS = %s;
            static final long[][] CALLS = new long[METHODS.length][%d];
            static long all;
            static long state = 1;

            public static void main(String[] arguments) {
                for (long wanted = Long.parseLong(arguments[0]); all < wanted; ) {
                    switch (pick(METHODS[0])) {
                        %s
                    }
                }
                for (int layer = 0; layer < METHODS.length; layer++) {
                    for (int method = 0; method < METHODS[layer]; method++) {
                        if (CALLS[layer][method] > 0) {
                            System.out.println("Layer" + layer + "::m" + method + " " + CALLS[layer][method]);
                        }
                    }
                }
            }

            static void count(int layer, int method) {
                CALLS[layer][method]++;
                all++;
            }

            static int pick(int choices) {
                state = state * 6364136223846793005L + 1442695040888963407L;
                return (int) ((state >>> 32) * choices >>> 32);
            }
        }
        """;

    private static final Random RANDOM = new Random(1);

    private ShopSource() {}

    public static void main(String[] arguments) {
        StringJoiner sizes = new StringJoiner(", ", "{", "}");
        int widest = 0;
        for (int layer = 0; layer < METHODS_BY_LAYER.length; layer++) {
            sizes.add(String.valueOf(METHODS_BY_LAYER[layer]));
            widest = Math.max(widest, METHODS_BY_LAYER[layer]);
            System.out.println("final class Layer" + layer + " {");
            for (int method = 0; method < METHODS_BY_LAYER[layer]; method++) {
                System.out.println("    static void m" + method + "() { " + body(layer, method) + " }");
            }
            System.out.println("}");
        }
        StringJoiner cases = new StringJoiner(" ");
        for (int method = 0; method < METHODS_BY_LAYER[0]; method++) {
            cases.add("case " + method + " -> Layer0.m" + method + "();");
        }
        System.out.print(MAIN.formatted(sizes, widest, cases));
    }

    private static String body(int layer, int method) {
        StringJoiner body = new StringJoiner(" ").add("Shop.count(" + layer + ", " + method + ");");
        int below = METHODS_BY_LAYER.length - 1 - layer;
        for (int left = below == 0 ? 0 : 1 + RANDOM.nextInt(MOST_CALLEES); left > 0; left--) {
            int lower = layer + 1 + (RANDOM.nextInt(4) == 0 ? RANDOM.nextInt(below) : 0);
            body.add(guard() + "Layer" + lower + ".m" + RANDOM.nextInt(METHODS_BY_LAYER[lower]) + "();");
        }
        return body.toString();
    }

    private static String guard() {
        return switch (RANDOM.nextInt(8)) {
            case 0 -> "for (int n = Shop.pick(" + (LONGEST_LOOP + 1) + "); n > 0; n--) ";
            case 1, 2 -> "if (Shop.pick(2) == 0) ";
            case 3 -> "if (Shop.pick(10) == 0) ";
            default -> "";
        };
    }
}
