import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.Collections;
import site.Site;

/** Puts the word "private" into statements and the names of threads. */
public final class Confidential {
    private static final String[] FOR_AN_UNKNOWN_DRIVER = {
        "update memos set body = 'a\\'" + String.join("", Collections.nCopies(700, "é private")) + "'",
        "select a from hashed #it's\n where b = 'private'",
        "select a from escaped where b = \"\\\" private\"",
        "select a from nested /* /* */ it's */ where b = 'private'",
        "select a from national where b = NQ'{it's private}'",
        "alter user a identified by private1 replace private2",
        "select a from bracketed where [it's] = 'private'",
    };

    private Confidential() {}

    static int serve(Connection h2) throws Exception {
        Statement unknown = Wrappers.answering(Statement.class, () -> false);
        for (String sql : FOR_AN_UNKNOWN_DRIVER) {
            unknown.execute(sql);
        }
        // Only the driver beneath the wrapper tells that these quotes hold names.
        Wrappers.around(Statement.class, h2.createStatement()).execute("select 'private\\' as \"run\"");
        try (PreparedStatement prepared =
                Wrappers.around(Connection.class, h2).prepareStatement("select $$private$$ as \"prepared\"")) {
            prepared.execute();
        }
        Statement batch = Wrappers.around(Statement.class, h2.createStatement());
        for (String second : new String[] {"set @a = 'private 2'", "set @b = 'private'"}) {
            batch.addBatch("set @a = 'private'");
            batch.addBatch(second);
            batch.executeBatch();
        }
        for (String name : new String[] {"to private.person@example.org", "get /a/private", "for private.person.x@a"}) {
            Thread thread = new Thread(Confidential::linger, name);
            thread.setDaemon(true);
            thread.start();
        }
        return 204;
    }

    /** The kernel still knows the thread when the trace ends. */
    static void linger() {
        System.out.println("lingers");
        java.util.concurrent.locks.LockSupport.parkNanos(Long.MAX_VALUE);
    }

    public static void main(String[] args) throws Exception {
        Connection h2 = DriverManager.getConnection("jdbc:h2:mem:", "private", "private");
        Site.run(path -> serve(h2));
    }
}
