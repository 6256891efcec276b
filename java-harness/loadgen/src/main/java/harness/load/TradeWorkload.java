package harness.load;

import harness.launch.UsageException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** Trade's customers. One who has no session logs in, to a random account; all other requests come from the mix. */
final class TradeWorkload implements Workload {
    static final String DEFAULT_MIX = "quote=40,home=20,portfolio=12,account=10,buy=5,sell=5,accountUpdate=4,logout=4";

    private static final List<String> DRAWN =
            Arrays.asList("account", "accountUpdate", "buy", "home", "logout", "portfolio", "quote", "sell");
    private static final int ACCOUNTS = 200;
    private static final int STOCKS = 100;

    private final Mix mix;

    TradeWorkload(String text) {
        Map<String, Double> weights = new TreeMap<>();
        for (String entry : text.split(",")) {
            String[] parts = entry.trim().split("=", 2);
            if (parts.length != 2 || !DRAWN.contains(parts[0])) {
                throw new UsageException("--mix has '" + entry + "': write NAME=WEIGHT with a name from " + DRAWN
                        + " (a login follows each logout by itself)");
            }
            weights.put(parts[0], Mix.parseAmount("the weight of " + parts[0], parts[1]));
        }
        mix = new Mix(weights);
    }

    @Override
    public Request next(SplittableRandom random, boolean hasSession) {
        String action = hasSession ? mix.draw(random) : "login";
        String path = "/trade/app?action=" + action;
        switch (action) {
            case "login":
                int account = random.nextInt(ACCOUNTS);
                return new Request(action, path, "user=user" + account + "&password=password" + account);
            case "accountUpdate":
                int house = random.nextInt(1000);
                return new Request(action, path, "email=c" + house + "%40example.com&address=" + house + "+Bond+St");
            case "buy":
                return new Request(action, path, symbol(random) + "&" + quantity(random));
            case "sell":
                return new Request(action, path, quantity(random));
            case "quote":
                return new Request(action, path + "&" + symbol(random), null);
            default:
                return new Request(action, path, null);
        }
    }

    @Override
    public boolean endsSession(Request request) {
        return request.transaction.equals("logout");
    }

    private static String symbol(SplittableRandom random) {
        return "symbol=S" + random.nextInt(STOCKS);
    }

    private static String quantity(SplittableRandom random) {
        return "quantity=" + random.nextInt(1, 101);
    }
}
