import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.Collections;
import site.Site;

/** Puts the word "sesame" into statements and the names of threads. */
public final class Confidential {
    private static final String[] FOR_AN_UNKNOWN_DRIVER = {
        "update memos set body = 'a\\'" + String.join("", Collections.nCopies(700, "é sesame")) + "'",
        "select a from hashed #it's\n where b = 'sesame'",
        "select a from escaped where b = \"\\\" sesame\"",
        "select a from nested /* /* */ it's */ where b = 'sesame'",
        "select a from national where b = NQ'{it's sesame}'",
        "alter user a identified by sesame1 replace sesame2",
        "select a from bracketed where [it's] = 'sesame'",
    };

    private Confidential() {}

    static int serve(Connection h2) throws Exception {
        Statement unknown = Wrappers.answering(Statement.class, () -> false);
        for (String sql : FOR_AN_UNKNOWN_DRIVER) {
            unknown.execute(sql);
        }
        // Only the driver beneath the wrapper tells that these quotes hold names.
        Wrappers.around(Statement.class, h2.createStatement()).execute("select 'sesame\\' as \"run\"");
        try (PreparedStatement prepared =
                Wrappers.around(Connection.class, h2).prepareStatement("select $$sesame$$ as \"prepared\"")) {
            prepared.execute();
        }
        Statement batch = Wrappers.around(Statement.class, h2.createStatement());
        for (String second : new String[] {"set @a = 'sesame 2'", "set @b = 'sesame'"}) {
            batch.addBatch("set @a = 'sesame'");
            batch.addBatch(second);
            batch.executeBatch();
        }
        for (String name : new String[] {"to sesame.person@example.org", "get /a/sesame", "for sesame.person.x@a"}) {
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
        Connection h2 = DriverManager.getConnection("jdbc:h2:mem:", "sesame", "sesame");
        Site.run(path -> serve(h2));
    }
}
