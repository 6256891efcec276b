package orders;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** An order's lines, in the database. */
final class OrderLines {
    static final int ORDERS = 100;
    private static final int LINES = 6;

    private final DataSource pool;

    OrderLines(DataSource pool) throws SQLException {
        this.pool = pool;
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("drop table if exists order_line, orders");
            statement.execute("create table orders(id int primary key, first_line int) as select x, x * " + LINES
                    + " from system_range(1, " + ORDERS + ")");
            statement.execute("create table order_line(id int primary key, items int) as select x, mod(x, 3) + 1"
                    + " from system_range(1, " + (ORDERS + 1) * LINES + ")");
        }
    }

    int items(int order, boolean batched) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            int first = sum(connection, "select first_line from orders where id = ?", order);
            if (batched) {
                return sum(connection, "select items from order_line where id between ? and ?", first, first + LINES - 1);
            }
            int items = 0;
            for (int line = first; line < first + LINES; line++) {
                items += sum(connection, "select items from order_line where id = ?", line);
            }
            return items;
        }
    }

    private static int sum(Connection connection, String sql, int... values) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(sql)) {
            for (int index = 0; index < values.length; index++) {
                query.setInt(index + 1, values[index]);
            }
            int sum = 0;
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                    sum += rows.getInt(1);
                }
            }
            return sum;
        }
    }
}
