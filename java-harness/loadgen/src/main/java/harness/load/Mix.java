package harness.load;

import harness.launch.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** Draws transaction names in proportion to their weights. */
final class Mix {
    private final List<String> names = new ArrayList<>();
    private final List<Double> runningTotals = new ArrayList<>();
    private double total;

    Mix(Map<String, Double> weights) {
        weights.forEach((name, weight) -> {
            if (weight > 0) {
                total += weight;
                names.add(name);
                runningTotals.add(total);
            }
        });
        if (names.isEmpty()) {
            throw new UsageException("every weight of the mix is 0: give some transaction a weight above 0");
        }
    }

    String draw(SplittableRandom random) {
        double point = random.nextDouble(total);
        int i = 0;
        while (point >= runningTotals.get(i)) {
            i++;
        }
        return names.get(i);
    }

    static double parseAmount(String what, String text) {
        if (!text.matches("\\d{1,9}(\\.\\d+)?")) {
            throw new UsageException(what + " is '" + text + "': give a number such as 20 or 0.5");
        }
        return Double.parseDouble(text);
    }
}
