package trade.service;

import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import javax.sql.DataSource;
import trade.data.AccountDao;
import trade.data.HoldingDao;
import trade.data.OrderDao;
import trade.data.QuoteDao;
import trade.data.UnitOfWork;
import trade.domain.Holding;
import trade.domain.Order;
import trade.domain.Quote;

/**
 * Buying and selling.
 *
 * <p>No table changes size, so a request costs the same after an hour of any mix as at the start: a new stock takes
 * the place of the account's oldest holding, and a new order that of its oldest order. No two orders can deadlock,
 * because each locks its account first and then exactly one quote.
 */
public final class OrderService {
    private final AccountDao accounts = new AccountDao();
    private final HoldingDao holdings = new HoldingDao();
    private final OrderDao orders = new OrderDao();
    private final QuoteDao quotes = new QuoteDao();
    private final DataSource pool;
    private final MarketSummary market;

    public OrderService(DataSource pool, MarketSummary market) {
        this.pool = pool;
        this.market = market;
    }

    public Order buy(int account, String symbol, long quantity) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            long number = open(work, account);
            List<Holding> owned = holdings.findByAccount(work, account);
            Holding old = owned.stream().filter(h -> h.getSymbol().equals(symbol)).findFirst().orElse(owned.get(0));
            long kept = old.getSymbol().equals(symbol) ? old.getQuantity() : 0;
            BigDecimal refund = old.getPaid().multiply(BigDecimal.valueOf(old.getQuantity() - kept));

            Quote quote = quotes.lock(work, symbol);
            Order order = new Order(number, "buy", symbol, quantity, quote.getPrice());
            holdings.replace(work, account, old, new Holding(symbol, kept + quantity, quote.getPrice(), number));
            complete(work, account, order, refund.subtract(order.total()), quote.afterTrade(quantity, 1));
            return order;
        }
    }

    /** Sells from the largest holding, at most all of it. */
    public Order sell(int account, long wanted) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            long number = open(work, account);
            List<Holding> owned = holdings.findByAccount(work, account);
            Holding old = Collections.max(owned, Comparator.comparingLong(Holding::getQuantity));
            long quantity = Math.min(wanted, old.getQuantity());

            Quote quote = quotes.lock(work, old.getSymbol());
            Order order = new Order(number, "sell", old.getSymbol(), quantity, quote.getPrice());
            long left = old.getQuantity() - quantity;
            holdings.replace(work, account, old, new Holding(old.getSymbol(), left, old.getPaid(), old.getLastOrder()));
            complete(work, account, order, order.total(), quote.afterTrade(quantity, -1));
            return order;
        }
    }

    /** Begins the transaction, and returns the new order's number. */
    private long open(UnitOfWork work, int account) throws SQLException {
        work.begin();
        return accounts.lock(work, account).getOrders() + 1;
    }

    private void complete(UnitOfWork work, int account, Order order, BigDecimal credit, Quote moved)
            throws SQLException {
        orders.insert(work, account, order);
        orders.retire(work, account, order);
        accounts.settle(work, account, credit);
        quotes.save(work, moved);
        work.commit();
        market.recordTrade(moved);
    }
}
