package trade.service;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import trade.data.HoldingDao;
import trade.data.QuoteDao;
import trade.data.UnitOfWork;
import trade.domain.Holding;
import trade.domain.Position;
import trade.domain.Quote;

/** Prices, of one stock or of a whole portfolio. */
public final class QuoteService {
    private final HoldingDao holdings = new HoldingDao();
    private final QuoteDao quotes = new QuoteDao();
    private final DataSource pool;
    private final MarketSummary market;

    public QuoteService(DataSource pool, MarketSummary market) {
        this.pool = pool;
        this.market = market;
    }

    public Quote lookUp(String symbol) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            Quote quote = quotes.find(work, symbol);
            market.recordLookup();
            return quote;
        }
    }

    /** One query for the holdings and one more for each of them: an N+1, left in for tools to find. */
    public List<Position> portfolio(int account) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            List<Position> positions = new ArrayList<>();
            for (Holding holding : holdings.findByAccount(work, account)) {
                positions.add(new Position(holding, quotes.find(work, holding.getSymbol())));
            }
            return positions;
        }
    }
}
