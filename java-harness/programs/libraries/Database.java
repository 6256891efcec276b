import java.io.PrintWriter;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.logging.Logger;
import javax.sql.DataSource;

/** Queries H2 in memory, through as many layers of wrappers as the argument says. */
public final class Database {
    /** Has the method by which its subclass is a DataSource, and is none itself. */
    public static class Opener {
        int layers;

        public Connection getConnection() throws SQLException {
            Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
            for (int i = 0; i < layers; i++) {
                connection = (Connection) wrap(Connection.class, connection);
            }
            return connection;
        }
    }

    static final class Source extends Opener implements DataSource {
        @Override
        public Connection getConnection(String user, String password) {
            throw new UnsupportedOperationException();
        }

        @Override
        public PrintWriter getLogWriter() {
            return null;
        }

        @Override
        public void setLogWriter(PrintWriter out) {}

        @Override
        public int getLoginTimeout() {
            return 0;
        }

        @Override
        public void setLoginTimeout(int seconds) {}

        @Override
        public Logger getParentLogger() {
            return null;
        }

        @Override
        public <T> T unwrap(Class<T> type) {
            return type.cast(this);
        }

        @Override
        public boolean isWrapperFor(Class<?> type) {
            return false;
        }
    }

    /** Has methods that look like JDBC's. */
    static final class Lookalike {
        public boolean execute(String command) {
            return next();
        }

        public boolean next() {
            return true;
        }
    }

    public static void main(String[] args) throws SQLException {
        Source source = new Source();
        source.layers = Integer.parseInt(args[0]);
        for (int i = 0; i < 3; i++) {
            request(source);
        }
    }

    static void request(DataSource source) throws SQLException {
        new Lookalike().execute("nothing");
        try (Connection connection = source.getConnection();
                PreparedStatement statement = connection.prepareStatement("select x from system_range(1, 2)");
                ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                System.out.println(rows.getInt(1));
            }
        }
    }

    static Object wrap(Class<?> type, Object inner) {
        return Proxy.newProxyInstance(Database.class.getClassLoader(), new Class<?>[] {type}, (self, method, args) -> {
            Object result = method.invoke(inner, args);
            return method.getReturnType().isInterface() ? wrap(method.getReturnType(), result) : result;
        });
    }
}
