import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A slow leak beside three things that are none: a large cache that is filled once, a cache that
 * evicts, and much garbage. It never asks for a collection. Its arguments, or else the lines of its
 * input, are numbers of rounds.
 */
public final class Hoard {
    private static final int FILLED_ONCE = 24_000;
    private static final int RECENT = 8_000;

    private static final List<Object> LEAKED = new ArrayList<>();
    private static final Map<Integer, Object> CATALOG = new HashMap<>();
    private static final Map<Integer, Object> LATEST = new Evicting();
    private static volatile Object sink;
    private static int round;

    private Hoard() {}

    public static void main(String[] args) throws IOException {
        for (String rounds : args) {
            work(Integer.parseInt(rounds));
        }
        if (args.length == 0) {
            System.out.println("ready");
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
            for (String rounds; (rounds = input.readLine()) != null; ) {
                work(Integer.parseInt(rounds));
            }
        }
    }

    /** A round allocates 36 KiB, and leaks half of one. The large cache fills in the first 6,000. */
    private static void work(int rounds) {
        for (int end = round + rounds; round < end; round++) {
            for (int i = 0; i < 4 && CATALOG.size() < FILLED_ONCE; i++) {
                fillCatalog();
            }
            remember();
            leak();
            churn();
        }
        System.out.println("done " + round);
    }

    private static void fillCatalog() {
        CATALOG.put(CATALOG.size(), new byte[1008]);
    }

    private static void remember() {
        LATEST.put(round, new byte[1008]);
    }

    private static void leak() {
        LEAKED.add(new long[62]);
    }

    private static void churn() {
        for (int i = 0; i < 34; i++) {
            sink = new byte[1008];
        }
    }

    private static final class Evicting extends LinkedHashMap<Integer, Object> {
        private static final long serialVersionUID = 1L;

        @Override
        protected boolean removeEldestEntry(Map.Entry<Integer, Object> eldest) {
            return size() > RECENT;
        }
    }
}
