package orders;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import harness.launch.Options;
import harness.launch.Program;
import harness.launch.ScratchFolder;
import java.util.concurrent.TimeUnit;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.tomcat.util.modeler.Registry;

/** Serves orders on Tomcat. {@code /plant/NAME} and {@code /cure/NAME} switch its bottleneck while it runs. */
@SuppressWarnings("serial")
public final class OrderServer extends HttpServlet {
    private final Http11NioProtocol http = new Http11NioProtocol();
    private final HikariDataSource pool;
    private volatile Settings settings;

    private OrderServer(String databaseUrl) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(databaseUrl);
        config.setConnectionTimeout(TimeUnit.MINUTES.toMillis(10));
        config.setMaxLifetime(0);
        pool = new HikariDataSource(config);
        http.setMinSpareThreads(1);
        http.setAcceptCount(4096);
        http.setMaxKeepAliveRequests(-1);
    }

    public static void main(String[] arguments) {
        Program.serve(arguments, OrderServer::start);
    }

    private static int start(Options options) throws Exception {
        String databaseUrl = options.required("--jdbc-url");
        options.rejectUnknown();
        OrderServer server = new OrderServer(databaseUrl);
        server.change(new Settings(Bottleneck.NONE, false));

        Registry.disableRegistry();
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(ScratchFolder.create().toString());
        Connector connector = new Connector(server.http);
        connector.setPort(0);
        connector.setThrowOnFailure(true);
        if (!connector.setProperty("address", Program.LOOPBACK)) {
            throw new IllegalStateException("Tomcat refused the connector's address");
        }
        tomcat.setConnector(connector);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "orders", new OrderServlet(new OrderLines(server.pool), () -> server.settings));
        context.addServletMappingDecoded("/orders/*", "orders");
        Tomcat.addServlet(context, "switch", server);
        context.addServletMappingDecoded("/plant/*", "switch");
        context.addServletMappingDecoded("/cure/*", "switch");
        tomcat.start();
        return connector.getLocalPort();
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) {
        Bottleneck planted = Bottleneck.named(request.getPathInfo().substring(1));
        change(new Settings(planted, request.getServletPath().equals("/cure")));
    }

    /** No order may be under way. A pool shrinks only by closing its connections. */
    private synchronized void change(Settings wanted) {
        settings = wanted;
        http.setMaxThreads(wanted.threads);
        if (pool.getMaximumPoolSize() != wanted.connections) {
            pool.setMaximumPoolSize(wanted.connections);
            pool.setMinimumIdle(wanted.connections);
            pool.getHikariPoolMXBean().softEvictConnections();
        }
    }
}
