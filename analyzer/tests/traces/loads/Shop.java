import java.io.File;
import java.io.IOException;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.AccessLogValve;
import org.apache.jmeter.control.LoopController;
import org.apache.jmeter.control.TransactionController;
import org.apache.jmeter.engine.StandardJMeterEngine;
import org.apache.jmeter.modifiers.CounterConfig;
import org.apache.jmeter.protocol.http.sampler.HTTPSamplerProxy;
import org.apache.jmeter.reporters.ResultCollector;
import org.apache.jmeter.samplers.SampleSaveConfiguration;
import org.apache.jmeter.testelement.TestPlan;
import org.apache.jmeter.threads.ThreadGroup;
import org.apache.jmeter.timers.UniformRandomTimer;
import org.apache.jmeter.util.JMeterUtils;
import org.apache.jorphan.collections.HashTree;
import org.apache.jorphan.collections.ListedHashTree;

/** Has JMeter test a Tomcat on loopback. Both write their files into the working folder. */
public final class Shop {
    private static int port;

    public static void main(String[] arguments) throws Exception {
        Tomcat tomcat = serve();
        JMeterUtils.setJMeterHome(arguments[0]);
        JMeterUtils.loadJMeterProperties(arguments[0] + "/bin/jmeter.properties");
        JMeterUtils.initLocale();
        StandardJMeterEngine engine = new StandardJMeterEngine();
        engine.configure(plan());
        engine.run();
        tomcat.stop();
        System.exit(0);
    }

    private static Tomcat serve() throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("/shop", null);
        Tomcat.addServlet(context, "pages", new Pages());
        context.addServletMappingDecoded("/*", "pages");
        String[][] logs = {
            {"common", "common"}, {"combined", "combined"}, {"timed", "%h %l %u %t \"%r\" %s %b %D"}
        };
        for (String[] log : logs) {
            AccessLogValve valve = new AccessLogValve();
            valve.setDirectory(new File("").getAbsolutePath());
            valve.setPrefix("tomcat-" + log[0] + ".log");
            valve.setRotatable(false);
            valve.setPattern(log[1]);
            tomcat.getHost().getPipeline().addValve(valve);
        }
        tomcat.start();
        port = tomcat.getConnector().getLocalPort();
        return tomcat;
    }

    @SuppressWarnings("serial")
    private static final class Pages extends HttpServlet {
        @Override
        protected void service(HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            try {
                Thread.sleep(10);
            } catch (InterruptedException e) {
                throw new IOException(e);
            }
            if (request.getPathInfo().equals("/order")) {
                response.sendRedirect("/shop/thanks");
            } else if (request.getPathInfo().startsWith("/old")) {
                response.sendError(404);
            } else if (request.getPathInfo().endsWith(".png")) {
                response.setContentType("image/png");
            } else {
                response.setContentType("text/html");
                response.getWriter().print("<html><body><img src='/shop/logo.png'></body></html>");
            }
        }
    }

    /** Three users go round six times. */
    private static HashTree plan() {
        LoopController loop = new LoopController();
        loop.setLoops(6);
        loop.setFirst(true);
        loop.initialize();
        ThreadGroup group = new ThreadGroup();
        group.setName("Shoppers");
        group.setNumThreads(3);
        group.setSamplerController(loop);
        HashTree tree = new ListedHashTree();
        HashTree plan = tree.add(new TestPlan("Shop"));
        HashTree users = plan.add(group);
        CounterConfig counter = new CounterConfig();
        counter.setVarName("n");
        counter.setStart(101);
        counter.setIncrement(1);
        users.add(counter);
        UniformRandomTimer timer = new UniformRandomTimer();
        timer.setDelay("50");
        timer.setRange(200);
        users.add(timer);

        HashTree browse = users.add(transaction("Browse", false));
        HTTPSamplerProxy home = page("Home", "GET", "/shop/");
        home.setImageParser(true);
        browse.add(home);
        browse.add(page("Item, \"any\"", "GET", "/shop/items/${n}?from=a,b;c"));
        HashTree checkout = users.add(transaction("Checkout", true));
        checkout.add(page("Cart", "GET", "/shop/cart"));
        checkout.add(page("Order", "POST", "/shop/order"));
        users.add(page("Old page", "GET", "/shop/old/${n}"));

        results(plan, "jmeter.csv");
        results(plan, "jmeter-headless.csv").setFieldNames(false);
        SampleSaveConfiguration dated = results(plan, "jmeter-dated.csv");
        dated.setDelimiter(";");
        dated.setDateFormat("yyyy/MM/dd HH:mm:ss.SSS");
        return tree;
    }

    private static TransactionController transaction(String name, boolean isParent) {
        TransactionController controller = new TransactionController();
        controller.setName(name);
        controller.setGenerateParentSample(isParent);
        return controller;
    }

    private static HTTPSamplerProxy page(String label, String method, String path) {
        HTTPSamplerProxy sampler = new HTTPSamplerProxy();
        sampler.setName(label);
        sampler.setDomain("127.0.0.1");
        sampler.setPort(port);
        sampler.setMethod(method);
        sampler.setPath(path);
        sampler.setFollowRedirects(true);
        sampler.setUseKeepAlive(true);
        return sampler;
    }

    private static SampleSaveConfiguration results(HashTree plan, String file) {
        ResultCollector collector = new ResultCollector();
        collector.setFilename(new File(file).getAbsolutePath());
        plan.add(collector);
        return collector.getSaveConfig();
    }
}
