import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import site.Site;

/**
 * One page, which is quick but for four requests. One waits for a locked row, one for a monitor, one
 * sleeps and one waits for a lock within a statement, each for at least {@link #STALL_MILLIS}.
 */
public final class RareStalls {
    private static final int STALL_MILLIS = 400;
    private static final Object SHELF = new Object();

    private static int served;

    private RareStalls() {}

    public static void main(String[] arguments) throws Exception {
        Connection database = DriverManager.getConnection("jdbc:h2:mem:a;LOCK_TIMEOUT=" + STALL_MILLIS);
        run(database, "create table seats(id int primary key, taken int); insert into seats values (1, 0)");
        run(database, "create alias await_permit for 'RareStalls.awaitPermit'");
        Connection rival = DriverManager.getConnection("jdbc:h2:mem:a");
        rival.setAutoCommit(false);
        run(rival, "update seats set taken = 1");
        new Thread(Holder::hold).start();
        Site.run(path -> {
            run(database, "select taken from seats");
            switch (++served) {
                case 30:
                    waitForRow(database);
                    break;
                case 40:
                    waitForMonitor();
                    break;
                case 50:
                    Thread.sleep(STALL_MILLIS);
                    break;
                case 55:
                    run(database, "call await_permit()");
                    break;
                default:
            }
            return 204;
        });
    }

    /** The database calls it. */
    public static boolean awaitPermit() throws InterruptedException {
        return new Semaphore(0).tryAcquire(STALL_MILLIS, TimeUnit.MILLISECONDS);
    }

    private static void run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static void waitForRow(Connection database) {
        try {
            run(database, "update seats set taken = 2");
        } catch (SQLException timedOut) {
            System.out.println("the row was locked");
        }
    }

    private static void waitForMonitor() throws InterruptedException {
        Holder.WAITER[0] = Thread.currentThread();
        Holder.ASKED.countDown();
        Holder.HELD.await();
        synchronized (SHELF) {
            System.out.println("the monitor was free at last");
        }
    }

    /** A thread that is no request's, and holds the monitor while a request waits for it. */
    private static final class Holder {
        static final Thread[] WAITER = new Thread[1];
        static final CountDownLatch ASKED = new CountDownLatch(1);
        static final CountDownLatch HELD = new CountDownLatch(1);

        static void hold() {
            try {
                ASKED.await();
                synchronized (SHELF) {
                    HELD.countDown();
                    while (WAITER[0].getState() != Thread.State.BLOCKED) {
                        Thread.sleep(1);
                    }
                    Thread.sleep(STALL_MILLIS);
                }
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
