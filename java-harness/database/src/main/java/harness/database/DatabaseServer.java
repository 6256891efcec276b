package harness.database;

import harness.launch.Program;
import java.sql.DriverManager;
import org.h2.tools.Server;

/** One empty in-memory H2 database, served at {@code jdbc:h2:tcp://127.0.0.1:PORT/mem:harness}. */
public final class DatabaseServer {
    /** A writer waits for a row as long as it must, and the statement cache holds all of an application's SQL. */
    private static final String SETTINGS = ";DB_CLOSE_DELAY=-1;DEFAULT_LOCK_TIMEOUT=600000;QUERY_CACHE_SIZE=64";

    private DatabaseServer() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> {
            options.rejectUnknown();
            System.setProperty("h2.bindAddress", Program.LOOPBACK);
            // Created here, so that clients need no right to create databases.
            DriverManager.getConnection("jdbc:h2:mem:harness" + SETTINGS).close();
            return Server.createTcpServer("-tcpPort", "0").start().getPort();
        });
    }
}
