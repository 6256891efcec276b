package trade.server;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import harness.launch.Options;
import harness.launch.Program;
import harness.launch.ScratchFolder;
import harness.launch.UsageException;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import javax.servlet.jsp.JspFactory;
import javax.sql.DataSource;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.jasper.el.ELContextImpl;
import org.apache.jasper.runtime.JspFactoryImpl;
import org.apache.tomcat.util.compat.JreCompat;
import org.apache.tomcat.util.descriptor.web.FilterDef;
import org.apache.tomcat.util.descriptor.web.FilterMap;
import org.apache.tomcat.util.modeler.Registry;
import trade.data.QuoteDao;
import trade.data.Schema;
import trade.data.UnitOfWork;
import trade.service.MarketSummary;
import trade.web.SignInFilter;
import trade.web.TradeServlet;

/** Puts Trade together on embedded Tomcat. */
public final class TradeServer {
    private static final String[] VIEWS = {"account", "goodbye", "home", "order", "portfolio", "quote", "welcome"};
    private static final int BACKLOG = 4096;

    private TradeServer() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, TradeServer::start);
    }

    private static int start(Options options) throws Exception {
        String databaseUrl = options.required("--jdbc-url");
        String sessionUrl = options.text("--session-jdbc-url", null);
        int poolSize = options.positive("--pool", 10);
        int threads = options.positive("--threads", 50);
        boolean virtualThreads = options.flag("--virtual-threads");
        int stallAt = options.positive("--stall-at", 0);
        String leakingAction = options.text("--leak", null);
        options.rejectUnknown();
        if (virtualThreads && !JreCompat.isJre21Available()) {
            throw new UsageException(
                    "--virtual-threads needs JDK 21 or later, and this is " + System.getProperty("java.version"));
        }

        DataSource pool = pool("trade", databaseUrl, poolSize);
        Schema.create(pool);

        Registry.disableRegistry();
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(ScratchFolder.create().toString());
        tomcat.setConnector(connector(threads, virtualThreads));
        Context context = tomcat.addContext("/trade", null);
        deploy(context, new TradeServlet(pool, openMarket(pool, stallAt)));
        if (sessionUrl != null) {
            SessionStore.install(context, pool("sessions", sessionUrl, poolSize));
        }
        if (leakingAction != null) {
            PlantedLeak.install(context, leakingAction);
        }
        if (virtualThreads) {
            // Its initializer takes a lock. Virtual threads that run or await an initializer keep their carriers,
            // so the first requests can leave none for the thread whose turn at that lock it is.
            Class.forName(ELContextImpl.class.getName());
        }
        tomcat.start();
        if (!context.getState().isAvailable()) {
            throw new IllegalStateException("Trade did not deploy: see the errors above");
        }
        return tomcat.getConnector().getLocalPort();
    }

    /** A pool of fixed size, in which a request waits rather than fails. */
    private static DataSource pool(String name, String url, int size) {
        HikariConfig config = new HikariConfig();
        config.setPoolName(name);
        config.setJdbcUrl(url);
        config.setMaximumPoolSize(size);
        config.setConnectionTimeout(TimeUnit.MINUTES.toMillis(10));
        config.setMaxLifetime(0);
        return new HikariDataSource(config);
    }

    private static MarketSummary openMarket(DataSource pool, int stallAt) throws SQLException {
        try (UnitOfWork work = new UnitOfWork(pool)) {
            return new MarketSummary(new QuoteDao().findAll(work), stallAt);
        }
    }

    private static Connector connector(int threads, boolean virtualThreads) {
        Http11NioProtocol http = new Http11NioProtocol();
        http.setMaxThreads(threads);
        http.setMinSpareThreads(threads);
        http.setAcceptCount(BACKLOG);
        http.setMaxConnections(-1);
        http.setMaxKeepAliveRequests(-1);
        http.setKeepAliveTimeout(-1);
        Connector connector = new Connector(http);
        connector.setPort(0);
        connector.setThrowOnFailure(true);
        if (!connector.setProperty("address", Program.LOOPBACK)
                || !connector.setProperty("useVirtualThreads", Boolean.toString(virtualThreads))) {
            throw new IllegalStateException("Tomcat refused the connector's settings");
        }
        return connector;
    }

    private static void deploy(Context context, TradeServlet servlet) {
        Tomcat.addServlet(context, "trade", servlet).setLoadOnStartup(1);
        context.addServletMappingDecoded("/app", "trade");

        JspFactory.setDefaultFactory(new JspFactoryImpl());
        for (String view : VIEWS) {
            Tomcat.addServlet(context, view, "trade.view." + view + "_jsp").setLoadOnStartup(1);
            context.addServletMappingDecoded("/WEB-INF/views/" + view + ".jsp", view);
        }

        FilterDef filter = new FilterDef();
        filter.setFilterName("sign-in");
        filter.setFilter(new SignInFilter());
        context.addFilterDef(filter);
        FilterMap mapping = new FilterMap();
        mapping.setFilterName("sign-in");
        mapping.addURLPattern("/app");
        context.addFilterMap(mapping);
    }
}
