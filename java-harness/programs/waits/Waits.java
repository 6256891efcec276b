import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import java.io.InputStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.apache.catalina.Session;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.session.DataSourceStore;
import org.apache.catalina.session.StandardManager;
import org.h2.tools.Server;

/** Each {@code plant} method spends its time in one way, and returns how much. The means are printed. */
public final class Waits {
    private static final int ROUNDS = 4;
    private static final int MILLIS = 100;
    private static final Object MONITOR = new Object();
    private static final ReentrantLock LOCK = new ReentrantLock();
    /** Gives the collector something to do. */
    private static final List<Object> LIVE = new ArrayList<>();

    private Waits() {}

    public static void main(String[] arguments) throws Exception {
        // Its classes load outside any request.
        new Meter();
        report("Cpu", Waits::plantCpu);
        report("RunQueue", Waits::amongRivals);
        report("Sleep", Waits::plantSleep);
        report("Monitor", () -> behind(Waits::holdMonitor, Waits::plantMonitor));
        report("Lock", () -> behind(Waits::holdLock, Waits::plantLock));
        askServers();
        while (LIVE.size() < 1_000_000) {
            LIVE.add(new Object());
        }
        report("Collection", Waits::plantCollection);
        System.exit(0);
    }

    private static void askServers() throws Exception {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        Server database = Server.createTcpServer("-tcpPort", "0", "-ifNotExists").start();
        String url = "jdbc:h2:tcp://127.0.0.1:" + database.getPort() + "/mem:waits";
        Statement statement = DriverManager.getConnection(url).createStatement();
        statement.execute("CREATE ALIAS PAUSE FOR 'Waits.pause'");
        report("Database", () -> plantDatabase(statement));

        // A check that an idle connection is alive would be a wait for the pool in any request.
        System.setProperty("com.zaxxer.hikari.aliveBypassWindowMs", "3600000");
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(1);
        report("Pool", () -> behind(held -> holdConnection(pool, held), () -> plantPool(pool)));

        statement.execute("CREATE TABLE sessions (id VARCHAR, app VARCHAR, data BYTEA, valid CHAR,"
                + " maxinactive INT, lastaccess BIGINT, slow BOOLEAN DEFAULT PAUSE())");
        SessionStore store = new SessionStore(pool);
        Session session = store.getManager().createSession("one");
        report("Replication", () -> plantReplication(store, session));

        HttpServer web = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        web.createContext("/", exchange -> {
            exchange.sendResponseHeaders(pause() ? 200 : 500, 0);
            exchange.close();
        });
        web.start();
        report("Remote", () -> plantRemote(URI.create("http://127.0.0.1:" + web.getAddress().getPort())));
        report("Socket", () -> plantSocket(web.getAddress().getPort()));
        System.out.println("peer 127.0.0.1:" + web.getAddress().getPort());
    }

    private static void report(String name, Callable<Long> request) throws Exception {
        long total = 0;
        for (int round = 0; round < ROUNDS; round++) {
            total += request.call();
        }
        System.out.println(name + " " + total / ROUNDS);
    }

    /** The database calls this too. */
    public static boolean pause() {
        try {
            Thread.sleep(MILLIS);
            return true;
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Meter compute() {
        Meter meter = new Meter();
        while (meter.cpu() < MILLIS * 1_000_000L / 2) {
            Meter.compute();
        }
        return meter;
    }

    private static long plantCpu() {
        return compute().cpu();
    }

    private static long plantRunQueue() {
        return compute().queued();
    }

    private static long amongRivals() {
        AtomicBoolean done = new AtomicBoolean();
        for (int rival = 0; rival < 2 * Runtime.getRuntime().availableProcessors(); rival++) {
            new Thread(() -> {
                while (!done.get()) {
                    Meter.compute();
                }
            }).start();
        }
        try {
            return plantRunQueue();
        } finally {
            done.set(true);
        }
    }

    private static long plantSleep() {
        Meter meter = new Meter();
        pause();
        return meter.blocked();
    }

    /** Takes something, says so, and keeps it for a while. */
    private interface Holder {
        boolean hold(Semaphore held) throws Exception;
    }

    private static long behind(Holder holder, Callable<Long> request) throws Exception {
        Semaphore held = new Semaphore(0);
        FutureTask<Boolean> holding = new FutureTask<>(() -> holder.hold(held));
        new Thread(holding).start();
        held.acquire();
        long waited = request.call();
        holding.get();
        return waited;
    }

    private static boolean holdMonitor(Semaphore held) {
        synchronized (MONITOR) {
            held.release();
            return pause();
        }
    }

    private static long plantMonitor() {
        Meter meter = new Meter();
        synchronized (MONITOR) {
            return meter.blocked();
        }
    }

    private static boolean holdLock(Semaphore held) {
        LOCK.lock();
        try {
            held.release();
            return pause();
        } finally {
            LOCK.unlock();
        }
    }

    private static long plantLock() {
        Meter meter = new Meter();
        LOCK.lock();
        LOCK.unlock();
        return meter.blocked();
    }

    private static boolean holdConnection(DataSource pool, Semaphore held) throws Exception {
        try (Connection connection = pool.getConnection()) {
            held.release();
            return pause() && connection.getAutoCommit();
        }
    }

    private static long plantPool(DataSource pool) throws Exception {
        Meter meter = new Meter();
        pool.getConnection().close();
        return meter.blocked();
    }

    private static long plantDatabase(Statement statement) throws Exception {
        Meter meter = new Meter();
        statement.execute("CALL PAUSE()");
        return meter.blocked();
    }

    private static final class SessionStore extends DataSourceStore {
        SessionStore(DataSource pool) {
            dataSource = pool;
            setSessionTable("sessions");
            StandardContext context = new StandardContext();
            context.setName("waits");
            setManager(new StandardManager());
            getManager().setContext(context);
        }
    }

    private static long plantReplication(SessionStore store, Session session) throws Exception {
        Meter meter = new Meter();
        store.save(session);
        return meter.blocked();
    }

    private static long plantRemote(URI address) throws Exception {
        Meter meter = new Meter();
        try (InputStream body = address.toURL().openStream()) {
            body.read();
        }
        return meter.blocked();
    }

    private static long plantSocket(int port) throws Exception {
        Meter meter = new Meter();
        try (Socket socket = new Socket("127.0.0.1", port)) {
            socket.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes("US-ASCII"));
            socket.getInputStream().read();
        }
        return meter.blocked();
    }

    private static long plantCollection() {
        long before = collecting();
        System.gc();
        return (collecting() - before) * 1_000_000;
    }

    private static long collecting() {
        long millis = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            millis += collector.getCollectionTime();
        }
        return millis;
    }
}
