package trade.data;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import trade.domain.Account;
import trade.domain.Profile;

/** The tables account and profile. */
public final class AccountDao {
    private static final String BY_ID = "SELECT id, balance, logins, orders FROM account WHERE id = ?";

    public Account find(UnitOfWork work, int id) throws SQLException {
        return work.query(BY_ID, AccountDao::account, id).get(0);
    }

    /** Reads the account, and keeps other writers from it until the transaction ends. */
    public Account lock(UnitOfWork work, int id) throws SQLException {
        return work.query(BY_ID + " FOR UPDATE", AccountDao::account, id).get(0);
    }

    public Optional<Integer> authenticate(UnitOfWork work, String user, String digest) throws SQLException {
        String sql = "SELECT account_id FROM profile WHERE user_name = ? AND password_digest = ?";
        return work.query(sql, row -> row.getInt(1), user, digest).stream().findFirst();
    }

    public void countLogin(UnitOfWork work, int id) throws SQLException {
        work.update("UPDATE account SET logins = logins + 1 WHERE id = ?", id);
    }

    public void countLogout(UnitOfWork work, int id) throws SQLException {
        work.update("UPDATE account SET logouts = logouts + 1 WHERE id = ?", id);
    }

    public void settle(UnitOfWork work, int id, BigDecimal credit) throws SQLException {
        work.update("UPDATE account SET balance = balance + ?, orders = orders + 1 WHERE id = ?", credit, id);
    }

    public Profile findProfile(UnitOfWork work, int id) throws SQLException {
        String sql = "SELECT full_name, email, address FROM profile WHERE account_id = ?";
        return work.query(sql, row -> new Profile(row.getString(1), row.getString(2), row.getString(3)), id).get(0);
    }

    public void updateContact(UnitOfWork work, int id, String email, String address) throws SQLException {
        work.update("UPDATE profile SET email = ?, address = ? WHERE account_id = ?", email, address, id);
    }

    private static Account account(ResultSet row) throws SQLException {
        return new Account(row.getInt(1), row.getBigDecimal(2), row.getLong(3), row.getLong(4));
    }
}
