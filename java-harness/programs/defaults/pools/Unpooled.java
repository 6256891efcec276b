import java.sql.Connection;
import java.sql.DriverManager;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import site.Site;

/** Each path opens a connection in another way, and the database takes 30 ms to accept it. */
public final class Unpooled {
    private static final String URL = "jdbc:h2:mem:unpooled;DB_CLOSE_DELAY=-1";
    private static final String SLOW = URL + ";INIT=call pause(30)";

    private Unpooled() {}

    public static void main(String[] args) throws Exception {
        DriverManager.getConnection(URL).createStatement()
            .execute("create alias pause for 'java.lang.Thread.sleep(long)'");
        JdbcDataSource drivers = new JdbcDataSource();
        drivers.setURL(SLOW);
        DataSource own = Wrappers.answering(DataSource.class, () -> DriverManager.getConnection(SLOW));
        DataSource routed = Wrappers.around(DataSource.class, drivers);
        Map<String, Callable<Connection>> ways = new HashMap<>();
        ways.put("/bare", () -> DriverManager.getConnection(SLOW));
        ways.put("/drivers", drivers::getConnection);
        ways.put("/own", own::getConnection);
        ways.put("/routed", routed::getConnection);
        Site.run(path -> {
            ways.get(path).call().close();
            return 204;
        });
        System.exit(0);
    }
}
