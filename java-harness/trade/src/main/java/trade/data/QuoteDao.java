package trade.data;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import trade.domain.Quote;
import trade.domain.Refusal;

/** The table quote. */
public final class QuoteDao {
    private static final String ALL = "SELECT symbol, company, open_price, price, volume FROM quote";

    public List<Quote> findAll(UnitOfWork work) throws SQLException {
        return work.query(ALL, QuoteDao::quote);
    }

    public Quote find(UnitOfWork work, String symbol) throws SQLException {
        return only(work.query(ALL + " WHERE symbol = ?", QuoteDao::quote, symbol), symbol);
    }

    /** Reads the quote, and keeps other writers from it until the transaction ends. */
    public Quote lock(UnitOfWork work, String symbol) throws SQLException {
        return only(work.query(ALL + " WHERE symbol = ? FOR UPDATE", QuoteDao::quote, symbol), symbol);
    }

    public void save(UnitOfWork work, Quote quote) throws SQLException {
        String sql = "UPDATE quote SET price = ?, volume = ? WHERE symbol = ?";
        work.update(sql, quote.getPrice(), quote.getVolume(), quote.getSymbol());
    }

    private static Quote only(List<Quote> found, String symbol) {
        if (found.isEmpty()) {
            throw new Refusal("no stock is called '" + symbol + "': use S0 to S" + (Schema.STOCKS - 1));
        }
        return found.get(0);
    }

    private static Quote quote(ResultSet row) throws SQLException {
        return new Quote(
                row.getString(1), row.getString(2), row.getBigDecimal(3), row.getBigDecimal(4), row.getLong(5));
    }
}
