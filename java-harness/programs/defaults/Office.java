import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import site.Site;

/** Requests that hang, that fill a trace, and that make far too many calls. */
public final class Office {
    private static final CountDownLatch HANGING = new CountDownLatch(1);
    private static final CountDownLatch RELEASED = new CountDownLatch(1);
    private static Connection database;
    static long sink;

    private Office() {}

    static void step(int times) {
        for (int i = 0; i < times; i++) {
            sink += i;
        }
    }

    static void steps(int count) {
        for (int i = 0; i < count; i++) {
            step(i % 3);
        }
    }

    static synchronized void query(int rows) throws SQLException {
        if (database == null) {
            database = DriverManager.getConnection("jdbc:h2:mem:");
        }
        try (Statement statement = database.createStatement();
                ResultSet result = statement.executeQuery("select x from system_range(1, " + rows + ")")) {
            while (result.next()) {
                sink++;
            }
        }
    }

    /** It has calls in the trace from its start. */
    static int hang() throws InterruptedException {
        steps(9000);
        HANGING.countDown();
        RELEASED.await();
        return 504;
    }

    static int serve(String path) throws Exception {
        switch (path) {
            case "/hang":
                return hang();
            case "/until-hanging":
                HANGING.await();
                break;
            case "/release":
                RELEASED.countDown();
                break;
            case "/steps":
                steps(20_000);
                break;
            case "/millions":
                steps(20_000_000);
                break;
            case "/rows":
                query(20_000);
                break;
            default:
                query(1);
        }
        return 204;
    }

    public static void main(String[] args) throws Exception {
        Site.run(Office::serve);
    }
}
