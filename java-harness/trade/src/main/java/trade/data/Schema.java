package trade.data;

import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import javax.sql.DataSource;
import trade.domain.Passwords;

/** Makes Trade's tables anew, filled to the size that they keep under any load. The SQL suits H2 and PostgreSQL. */
public final class Schema {
    static final int STOCKS = 100;
    private static final int ACCOUNTS = 200;
    private static final int FEWEST_HOLDINGS = 5;
    private static final int MOST_HOLDINGS = 9;

    private Schema() {}

    public static void create(DataSource pool) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            table(work, "quote", quotes(), "symbol VARCHAR(8) PRIMARY KEY, company VARCHAR(40),"
                    + " open_price DECIMAL(9, 2), price DECIMAL(9, 2), volume BIGINT");
            table(work, "account", accounts(),
                    "id INT PRIMARY KEY, balance DECIMAL(24, 2), logins BIGINT, logouts BIGINT, orders BIGINT");
            table(work, "profile", profiles(), "account_id INT PRIMARY KEY, user_name VARCHAR(20) UNIQUE,"
                    + " password_digest VARCHAR(44), full_name VARCHAR(80), email VARCHAR(80), address VARCHAR(80)");
            table(work, "holding", holdings(), "account_id INT, symbol VARCHAR(8), quantity BIGINT,"
                    + " paid DECIMAL(9, 2), last_order BIGINT, PRIMARY KEY (account_id, symbol)");
            table(work, "trade_order", orders(), "account_id INT, seq BIGINT, side VARCHAR(4), symbol VARCHAR(8),"
                    + " quantity BIGINT, price DECIMAL(9, 2), PRIMARY KEY (account_id, seq)");
        }
    }

    /** One statement fills a table, so that start-up stays quick behind a slow link. */
    private static void table(UnitOfWork work, String name, List<Object[]> rows, String columns) throws SQLException {
        work.update("DROP TABLE IF EXISTS " + name);
        work.update("CREATE TABLE " + name + " (" + columns + ")");
        String row = "(" + String.join(", ", Collections.nCopies(rows.get(0).length, "?")) + ")";
        work.update(
                "INSERT INTO " + name + " VALUES " + String.join(", ", Collections.nCopies(rows.size(), row)),
                rows.stream().flatMap(Arrays::stream).toArray());
    }

    private static List<Object[]> quotes() {
        List<Object[]> rows = new ArrayList<>();
        for (int stock = 0; stock < STOCKS; stock++) {
            BigDecimal price = open(stock).add(BigDecimal.valueOf(stock * 37 % 201 - 100, 2));
            rows.add(new Object[] {"S" + stock, "Company " + stock, open(stock), price, 0L});
        }
        return rows;
    }

    private static List<Object[]> accounts() {
        List<Object[]> rows = new ArrayList<>();
        for (int id = 0; id < ACCOUNTS; id++) {
            rows.add(new Object[] {id, BigDecimal.valueOf(1_000_000), 0L, 0L, (long) OrderDao.KEPT});
        }
        return rows;
    }

    private static List<Object[]> profiles() {
        List<Object[]> rows = new ArrayList<>();
        for (int id = 0; id < ACCOUNTS; id++) {
            String user = "user" + id;
            String digest = Passwords.digest(user, "password" + id);
            rows.add(new Object[] {id, user, digest, "Customer " + id, user + "@example.com", id + " Exchange Street"});
        }
        return rows;
    }

    private static List<Object[]> holdings() {
        List<Object[]> rows = new ArrayList<>();
        for (int id = 0; id < ACCOUNTS; id++) {
            int count = FEWEST_HOLDINGS + id % (MOST_HOLDINGS - FEWEST_HOLDINGS + 1);
            for (int i = 0; i < count; i++) {
                int stock = stockOf(id, i);
                rows.add(new Object[] {id, "S" + stock, 100L, open(stock), (long) -i});
            }
        }
        return rows;
    }

    private static List<Object[]> orders() {
        List<Object[]> rows = new ArrayList<>();
        for (int id = 0; id < ACCOUNTS; id++) {
            for (int i = 0; i < OrderDao.KEPT; i++) {
                int stock = stockOf(id, i);
                rows.add(new Object[] {id, i + 1L, "buy", "S" + stock, 100L, open(stock)});
            }
        }
        return rows;
    }

    private static int stockOf(int account, int holding) {
        return (account + 11 * holding) % STOCKS;
    }

    private static BigDecimal open(int stock) {
        return BigDecimal.valueOf(2000 + 150 * stock, 2);
    }
}
