package trade.web;

import java.io.IOException;
import java.sql.SQLException;
import javax.servlet.ServletException;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import javax.sql.DataSource;
import trade.domain.Overview;
import trade.domain.Position;
import trade.domain.Quote;
import trade.domain.Refusal;
import trade.service.AccountService;
import trade.service.MarketSummary;
import trade.service.OrderService;
import trade.service.QuoteService;

/** The one servlet. The parameter {@code action} picks a transaction, and each transaction is one doXxx method. */
public final class TradeServlet extends HttpServlet {
    private static final long serialVersionUID = 1L;

    private final transient AccountService accounts;
    private final transient OrderService orders;
    private final transient QuoteService quotes;
    private final transient MarketSummary market;

    public TradeServlet(DataSource pool, MarketSummary market) {
        this.accounts = new AccountService(pool);
        this.orders = new OrderService(pool, market);
        this.quotes = new QuoteService(pool, market);
        this.market = market;
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException {
        try {
            String action = Form.text(request, "action");
            switch (action) {
                case "account":
                    doAccount(request, response);
                    break;
                case "accountUpdate":
                    doAccountUpdate(request, response);
                    break;
                case "buy":
                    doBuy(request, response);
                    break;
                case "home":
                    doHome(request, response);
                    break;
                case "login":
                    doLogin(request, response);
                    break;
                case "logout":
                    doLogout(request, response);
                    break;
                case "portfolio":
                    doPortfolio(request, response);
                    break;
                case "quote":
                    doQuote(request, response);
                    break;
                case "sell":
                    doSell(request, response);
                    break;
                default:
                    throw new Refusal("unknown action '" + action + "': use account, accountUpdate, buy, home,"
                            + " login, logout, portfolio, quote or sell");
            }
        } catch (Refusal e) {
            response.sendError(HttpServletResponse.SC_BAD_REQUEST, e.getMessage());
        } catch (SQLException e) {
            throw new ServletException(e);
        }
    }

    private void doAccount(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        request.setAttribute("statement", accounts.statement(Visitor.of(request).getAccount()));
        render("account", request, response);
    }

    private void doAccountUpdate(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        int account = Visitor.of(request).getAccount();
        accounts.updateContact(account, Form.text(request, "email"), Form.text(request, "address"));
        doAccount(request, response);
    }

    private void doBuy(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        int account = Visitor.of(request).getAccount();
        request.setAttribute("order", orders.buy(account, Form.text(request, "symbol"), Form.quantity(request)));
        render("order", request, response);
    }

    private void doHome(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        request.setAttribute("overview", accounts.overview(Visitor.of(request).getAccount()));
        request.setAttribute("market", market.report());
        render("home", request, response);
    }

    private void doLogin(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        String user = Form.text(request, "user");
        Overview overview = accounts.login(user, Form.text(request, "password"));
        Visitor.signIn(request, overview.getAccount().getId(), user);
        request.setAttribute("overview", overview);
        render("welcome", request, response);
    }

    private void doLogout(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        accounts.logout(Visitor.of(request).getAccount());
        Visitor.signOut(request);
        render("goodbye", request, response);
    }

    private void doPortfolio(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        request.setAttribute("positions", quotes.portfolio(Visitor.of(request).getAccount()).toArray(new Position[0]));
        render("portfolio", request, response);
    }

    private void doQuote(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        Quote quote = quotes.lookUp(Form.text(request, "symbol"));
        Visitor.of(request).remember(quote.getSymbol());
        request.setAttribute("quote", quote);
        render("quote", request, response);
    }

    private void doSell(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException, SQLException {
        request.setAttribute("order", orders.sell(Visitor.of(request).getAccount(), Form.quantity(request)));
        render("order", request, response);
    }

    private static void render(String view, HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException {
        request.getRequestDispatcher("/WEB-INF/views/" + view + ".jsp").forward(request, response);
    }
}
