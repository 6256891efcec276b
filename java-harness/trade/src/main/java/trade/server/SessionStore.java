package trade.server;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.apache.catalina.Context;
import org.apache.catalina.session.DataSourceStore;
import org.apache.catalina.session.PersistentManager;
import org.apache.catalina.valves.PersistentValve;

/**
 * Failover: Tomcat's own valve loads the session from a second database before each request and saves it after.
 * This subclass only hands Tomcat's store a pool, which it would otherwise look up in JNDI.
 */
final class SessionStore extends DataSourceStore {
    private SessionStore(DataSource pool) {
        dataSource = pool;
        setSessionTable("tomcat_sessions");
    }

    static void install(Context context, DataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("DROP TABLE IF EXISTS tomcat_sessions");
            statement.execute("CREATE TABLE tomcat_sessions (id VARCHAR(100) PRIMARY KEY, app VARCHAR(255),"
                    + " data BYTEA, valid CHAR(1), maxinactive INT, lastaccess BIGINT)");
        }
        PersistentManager manager = new PersistentManager();
        manager.setStore(new SessionStore(pool));
        context.setManager(manager);
        context.getPipeline().addValve(new PersistentValve());
    }
}
