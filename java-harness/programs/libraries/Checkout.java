import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Two kinds of request, with a change to plant in each: {@code slower} makes buying take 20% longer, and
 * {@code query} gives browsing a second query.
 *
 * <p>The work is measured out by the thread's CPU clock, so that it is the same however busy the machine is.
 */
public final class Checkout {
    private static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();
    private static final long MILLISECOND = 1_000_000;
    private static final int ROUNDS = 48;
    private static volatile long result;
    private static String change;
    private static PreparedStatement items;
    private static PreparedStatement stock;

    public static void main(String[] args) throws SQLException {
        change = args[0];
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
            items = connection.prepareStatement("select 1 as item");
            stock = connection.prepareStatement("select 2 as stock");
            for (int i = 0; i < 2_000; i++) {
                query(items);
                query(stock);
            }
            spin(20 * MILLISECOND);
            for (int i = 0; i < ROUNDS; i++) {
                buy();
                browse();
            }
        }
    }

    static void buy() {
        price();
        pack();
    }

    static void browse() throws SQLException {
        query(items);
        if (change.equals("query")) {
            query(stock);
        }
        render();
    }

    static void price() {
        spin((change.equals("slower") ? 7 : 5) * MILLISECOND);
    }

    static void pack() {
        spin(5 * MILLISECOND);
    }

    static void render() {
        spin(10 * MILLISECOND);
    }

    private static void query(PreparedStatement statement) throws SQLException {
        try (ResultSet rows = statement.executeQuery()) {
            rows.next();
        }
    }

    private static void spin(long nanos) {
        long end = BEAN.getCurrentThreadCpuTime() + nanos;
        while (BEAN.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 1_000; i++) {
                result = result * 31 + i;
            }
        }
    }
}
