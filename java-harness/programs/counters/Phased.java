import java.io.IOException;

/**
 * Three phases, of which {@code load} is heavy in page faults. Around them are methods that are no
 * phases: a wrapper, a helper that two share, one that is too short and one that is too rare.
 */
public final class Phased {
    private static Pages pages;
    private static long result;

    public static void main(String[] args) throws IOException {
        pages = new Pages(500);
        pages.fault();
        greet();
        for (int turn = 0; turn < 12; turn++) {
            round();
        }
        System.gc();
        System.out.println("result " + result);
    }

    static void greet() {
        for (int i = 0; i < 1_000; i++) {
            result += result * 3 + i;
        }
    }

    static void round() {
        parse();
        load();
        render();
    }

    static void parse() {
        crunch(4_000_000);
    }

    static void load() {
        pages.fault();
        for (int i = 0; i < 1_000; i++) {
            step();
        }
    }

    static void render() {
        crunch(8_000_000);
    }

    static void step() {
        for (int i = 0; i < 2_000; i++) {
            result = result * 31 + (result >>> 7) + i;
        }
    }

    static void crunch(int steps) {
        long value = result;
        for (int i = 0; i < steps; i++) {
            value = value * 31 + (value >>> 7) + i;
        }
        result = value;
    }
}
