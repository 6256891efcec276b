/** Deep stacks, and then a normal request on the same thread. The argument picks how. */
public final class Overflow {
    private static int begun;
    private static int finished;
    private static int returned;

    public static void main(String[] args) {
        switch (args[0]) {
            case "deep":
                System.out.println(deepRequest(Integer.parseInt(args[1])));
                break;
            case "inside":
                for (int i = 0; i < 5; i++) {
                    System.out.println(overflowingRequest());
                }
                break;
            default:
                for (int i = 0; i < 20; i++) {
                    diveOutside();
                    normalRequest();
                }
                System.out.println("lost returns " + (finished - returned) + ", ran " + (begun > 0));
        }
        System.out.println(normalRequest());
    }

    static int deepRequest(int depth) {
        return descend(depth) + leaf();
    }

    static int descend(int left) {
        return left == 1 ? 1 : descend(left - 1) + 1;
    }

    static String overflowingRequest() {
        try {
            return "returned " + descend(-1);
        } catch (StackOverflowError e) {
            return "overflowed " + leaf();
        }
    }

    /** Starts requests with ever more room, from none at all to enough. */
    static void diveOutside() {
        try {
            diveOutside();
        } catch (StackOverflowError e) {
            crampedRequest();
            returned++;
        }
    }

    static void crampedRequest() {
        begun++;
        leaf();
        finished++;
    }

    static int normalRequest() {
        return leaf();
    }

    static int leaf() {
        return 1;
    }
}
