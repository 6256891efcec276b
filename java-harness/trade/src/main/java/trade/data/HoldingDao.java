package trade.data;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import trade.domain.Holding;

/** The table holding. */
public final class HoldingDao {
    /** The account's holdings, least recently bought first. */
    public List<Holding> findByAccount(UnitOfWork work, int account) throws SQLException {
        String sql = "SELECT symbol, quantity, paid, last_order FROM holding WHERE account_id = ? ORDER BY last_order";
        return work.query(sql, HoldingDao::holding, account);
    }

    public void replace(UnitOfWork work, int account, Holding old, Holding fresh) throws SQLException {
        work.update(
                "UPDATE holding SET symbol = ?, quantity = ?, paid = ?, last_order = ?"
                        + " WHERE account_id = ? AND symbol = ?",
                fresh.getSymbol(), fresh.getQuantity(), fresh.getPaid(), fresh.getLastOrder(),
                account, old.getSymbol());
    }

    private static Holding holding(ResultSet row) throws SQLException {
        return new Holding(row.getString(1), row.getLong(2), row.getBigDecimal(3), row.getLong(4));
    }
}
