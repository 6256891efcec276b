import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.reflect.Executable;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;

/**
 * Serves requests as its standard input tells it to, until that ends. A line is a tag, an order and
 * perhaps an argument; the answer is a line with the same tag.
 */
public final class LiveDesk {
    private static final Semaphore ENTERED = new Semaphore(0);
    private static final Semaphore LEAVE = new Semaphore(0);
    private static volatile boolean busy;
    private static FutureTask<Object> background;
    private static Callable<?> installed;

    private LiveDesk() {}

    /** The code that is traced. */
    static final class Shop {
        private final int margin;

        Shop(int margin) {
            this.margin = margin;
        }

        int request(int amount) {
            return price(amount) + price(amount + 1);
        }

        int price(int amount) {
            return amount * margin;
        }

        int linger(int amount) {
            ENTERED.release();
            LEAVE.acquireUninterruptibly();
            return price(amount);
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = (line + " 0").split(" ");
            System.out.println(words[0] + " " + obey(words[1], words[2]));
        }
    }

    private static Object obey(String order, String argument) throws Exception {
        switch (order) {
            case "serve":
                return serve(Integer.parseInt(argument));
            case "load":
                busy = true;
                return inBackground(LiveDesk::load);
            case "enter":
                inBackground(() -> new Shop(3).linger(7));
                ENTERED.acquire();
                return "entered";
            case "finish":
                busy = false;
                LEAVE.release();
                Object result = background.get();
                LEAVE.drainPermits();
                return result;
            case "metaspace":
                return metaspace();
            case "names":
                return names(Shop.class.getDeclaredConstructor(int.class))
                        + names(Shop.class.getDeclaredMethod("request", int.class));
            case "install":
                installed = (Callable<?>) Class.forName(argument).getDeclaredConstructor().newInstance();
                return installed.call();
            case "call":
                return installed.call();
            default:
                throw new IOException("no such order: " + order);
        }
    }

    private static int serve(int requests) {
        for (int amount = 0; amount < requests; amount++) {
            if (new Shop(3).request(amount) != 6 * amount + 3) {
                throw new AssertionError("a wrong answer for " + amount);
            }
        }
        return requests;
    }

    private static Object load() throws InterruptedException {
        int served = 0;
        while (busy) {
            served += serve(20);
            Thread.sleep(2);
        }
        return served;
    }

    private static Object inBackground(Callable<Object> work) {
        background = new FutureTask<>(work);
        Thread thread = new Thread(background);
        thread.setDaemon(true);
        thread.start();
        return "begun";
    }

    private static long metaspace() {
        System.gc();
        System.gc();
        long used = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            used += pool.getName().equals("Metaspace") ? pool.getUsage().getUsed() : 0;
        }
        return used;
    }

    private static String names(Executable method) {
        return Arrays.toString(method.getParameters());
    }
}
