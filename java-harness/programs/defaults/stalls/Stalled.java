package site;

import com.zaxxer.hikari.HikariDataSource;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.h2.security.SHA256;

/**
 * "/row", "/monitor" and "/pool" each wait 100 ms for what "/hold-row" and so on holds, once that has printed "held" and
 * its number. "/library" computes for 100 ms in a library.
 */
public final class Stalled {
    private static final String URL = "jdbc:h2:mem:stock;LOCK_TIMEOUT=600000";
    private static final long MILLIS = 100;

    private final HikariDataSource pool = new HikariDataSource();
    private final Connection holding = DriverManager.getConnection(URL);
    private final Connection waiting = DriverManager.getConnection(URL);
    private volatile Thread victim;
    private volatile int holds;
    private long sink;

    private Stalled() throws SQLException {
        pool.setJdbcUrl(URL);
        pool.setMaximumPoolSize(1);
        pool.setConnectionTimeout(600_000);
        execute(waiting, "create table stock (id int primary key, items int) as select 1, 0");
        holding.setAutoCommit(false);
    }

    public static void main(String[] args) throws Exception {
        Stalled shop = new Stalled();
        Site.run(shop::serve);
        shop.pool.close();
    }

    private int serve(String path) throws Exception {
        switch (path) {
            case "/hold-row" -> {
                execute(holding, "update stock set items = 1");
                hold();
                holding.commit();
            }
            case "/hold-monitor" -> {
                synchronized (this) {
                    hold();
                }
            }
            case "/hold-pool" -> {
                Connection connection = pool.getConnection();
                hold();
                connection.close();
            }
            case "/row" -> update();
            case "/monitor" -> enter();
            case "/pool" -> borrow();
            case "/library" -> hash();
            default -> {}
        }
        return 200;
    }

    private void hold() throws InterruptedException {
        victim = null;
        System.out.println("held " + holds++ + ".");
        while (victim == null || victim.getState() == Thread.State.RUNNABLE) {
            Thread.sleep(1);
        }
        Thread.sleep(MILLIS);
    }

    private void update() throws SQLException {
        victim = Thread.currentThread();
        execute(waiting, "update stock set items = 2");
    }

    private void enter() {
        victim = Thread.currentThread();
        synchronized (this) {
            sink++;
        }
    }

    private void borrow() throws SQLException {
        victim = Thread.currentThread();
        pool.getConnection().close();
    }

    private void hash() {
        var threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + MILLIS * 1_000_000;
        while (threads.getCurrentThreadCpuTime() < end) {
            sink += SHA256.getPBKDF2(new byte[8], new byte[8], 2000, 32)[0];
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
