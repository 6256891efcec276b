package trade.service;

import java.sql.SQLException;
import javax.sql.DataSource;
import trade.data.AccountDao;
import trade.data.HoldingDao;
import trade.data.OrderDao;
import trade.data.UnitOfWork;
import trade.domain.Overview;
import trade.domain.Passwords;
import trade.domain.Refusal;
import trade.domain.Statement;

/** Signing in and out, and reading and changing an account. */
public final class AccountService {
    private final AccountDao accounts = new AccountDao();
    private final HoldingDao holdings = new HoldingDao();
    private final OrderDao orders = new OrderDao();
    private final DataSource pool;

    public AccountService(DataSource pool) {
        this.pool = pool;
    }

    public Overview login(String user, String password) throws SQLException {
        String digest = Passwords.digest(user, password);
        try (UnitOfWork work = new UnitOfWork(pool)) {
            int id = accounts.authenticate(work, user, digest)
                    .orElseThrow(() -> new Refusal("wrong user or password: userN signs in with passwordN"));
            accounts.countLogin(work, id);
            return readOverview(work, id);
        }
    }

    public void logout(int id) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            accounts.countLogout(work, id);
        }
    }

    public Overview overview(int id) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            return readOverview(work, id);
        }
    }

    public Statement statement(int id) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            return new Statement(accounts.find(work, id), accounts.findProfile(work, id), orders.findRecent(work, id));
        }
    }

    public void updateContact(int id, String email, String address) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            work.begin();
            accounts.updateContact(work, id, email, address);
            work.commit();
        }
    }

    private Overview readOverview(UnitOfWork work, int id) throws SQLException {
        return new Overview(accounts.find(work, id), holdings.findByAccount(work, id));
    }
}
