package trade.data;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import trade.domain.Order;

/** The table trade_order, which keeps only each account's latest orders. */
public final class OrderDao {
    static final int KEPT = 5;

    public List<Order> findRecent(UnitOfWork work, int account) throws SQLException {
        return work.query(
                "SELECT seq, side, symbol, quantity, price FROM trade_order WHERE account_id = ? ORDER BY seq DESC",
                OrderDao::order, account);
    }

    public void insert(UnitOfWork work, int account, Order order) throws SQLException {
        work.update(
                "INSERT INTO trade_order (account_id, seq, side, symbol, quantity, price) VALUES (?, ?, ?, ?, ?, ?)",
                account, order.getNumber(), order.getSide(), order.getSymbol(), order.getQuantity(), order.getPrice());
    }

    /** Drops the order that a new one has pushed out of the history. */
    public void retire(UnitOfWork work, int account, Order newest) throws SQLException {
        work.update("DELETE FROM trade_order WHERE account_id = ? AND seq = ?", account, newest.getNumber() - KEPT);
    }

    private static Order order(ResultSet row) throws SQLException {
        return new Order(row.getLong(1), row.getString(2), row.getString(3), row.getLong(4), row.getBigDecimal(5));
    }
}
