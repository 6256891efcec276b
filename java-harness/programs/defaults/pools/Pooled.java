import com.zaxxer.hikari.HikariDataSource;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import javax.sql.DataSource;
import site.Site;

/** Each path reaches a pool of another size, through another kind of wrapper. */
public final class Pooled {
    private static final String URL = "jdbc:h2:mem:pooled";

    private Pooled() {}

    static DataSource hikari(int size) throws SQLException {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(URL);
        pool.setMaximumPoolSize(size);
        pool.getConnection().close();
        return pool;
    }

    static int serve(DataSource source, String path) throws SQLException {
        String sql = "select 1 as " + path.substring(1);
        try (Connection connection = source.getConnection();
                PreparedStatement statement = path.equals("/late")
                    ? Wrappers.lazy(PreparedStatement.class, () -> connection.prepareStatement(sql))
                    : Wrappers.around(PreparedStatement.class, connection.prepareStatement(sql))) {
            statement.execute();
        }
        return 204;
    }

    public static void main(String[] args) throws Exception {
        DataSource behindLazy = hikari(2);
        DataSource behindLogger = hikari(3);
        Map<String, DataSource> sources = new HashMap<>();
        sources.put("/lazy", Wrappers.answering(DataSource.class,
            () -> Wrappers.lazy(Connection.class, behindLazy::getConnection)));
        sources.put("/logged", Wrappers.answering(DataSource.class,
            () -> Wrappers.around(Connection.class, behindLogger.getConnection())));
        sources.put("/routed", Wrappers.around(DataSource.class, Wrappers.around(DataSource.class, hikari(4))));
        sources.put("/late", hikari(5));
        sources.put("/agroal", AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
            .connectionPoolConfiguration(pool -> pool.maxSize(6)
                .connectionFactoryConfiguration(factory -> factory.jdbcUrl(URL)))));
        Site.run(path -> serve(sources.get(path), path));
        System.exit(0);
    }
}
