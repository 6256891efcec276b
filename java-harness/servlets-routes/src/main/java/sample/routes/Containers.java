package sample.routes;

import harness.launch.Program;
import harness.launch.ScratchFolder;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletRegistration;
import java.util.EnumSet;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.rewrite.RewriteValve;
import org.apache.tomcat.util.descriptor.web.ErrorPage;
import org.eclipse.jetty.ee11.servlet.ErrorPageErrorHandler;
import org.eclipse.jetty.ee11.servlet.ServletContextHandler;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.VirtualThreads;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.springframework.web.context.support.AnnotationConfigWebApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;

/** Each method starts a container, and gives its port. The routes lie under {@code /shop/api}. */
final class Containers {
    private static final Map<Class<? extends Throwable>, String> ERROR_PAGES = Map.of(
            NoSuchElementException.class, "/api/error?status=404",
            IllegalArgumentException.class, "/api/error?status=400",
            IllegalStateException.class, "/api/error?status=500");

    private Containers() {}

    static int tomcat(boolean onVirtualThreads) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(ScratchFolder.create().toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", Program.LOOPBACK);
        tomcat.getConnector().setProperty("useVirtualThreads", String.valueOf(onVirtualThreads));
        // As behind a proxy that ends TLS.
        tomcat.getConnector().setSecure(true);
        Context context = tomcat.addContext("/shop", null);
        context.addServletContainerInitializer(Containers::deploy, null);
        ERROR_PAGES.forEach((exception, location) -> {
            ErrorPage page = new ErrorPage();
            page.setExceptionType(exception.getName());
            page.setLocation(location);
            context.addErrorPage(page);
        });
        RewriteValve rewrites = new RewriteValve();
        context.getPipeline().addValve(rewrites);
        tomcat.start();
        rewrites.setConfiguration("RewriteRule ^/old/(.*)$ /api/$1");
        return tomcat.getConnector().getLocalPort();
    }

    static int jetty(boolean onVirtualThreads) throws Exception {
        ServletContextHandler context = new ServletContextHandler("/shop");
        context.addServletContainerInitializer(Containers::deploy);
        ErrorPageErrorHandler errors = new ErrorPageErrorHandler();
        ERROR_PAGES.forEach(errors::addErrorPage);
        context.setErrorHandler(errors);
        return jetty(context, onVirtualThreads);
    }

    /** A handler outside every context, which answers {@code /later} after 50 ms from another thread. */
    static int jettyCore() throws Exception {
        return jetty(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback callback) {
                Runnable answer = () -> Content.Sink.write(response, true, "ok", callback);
                switch (request.getHttpURI().getPath()) {
                    case "/now" -> answer.run();
                    case "/later" -> CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS).execute(answer);
                    case "/crash" -> throw new IllegalStateException("this handler always fails");
                    default -> {
                        return false;
                    }
                }
                return true;
            }
        }, false);
    }

    private static int jetty(Handler handler, boolean onVirtualThreads) throws Exception {
        QueuedThreadPool threads = new QueuedThreadPool();
        if (onVirtualThreads) {
            threads.setVirtualThreadsExecutor(VirtualThreads.getDefaultVirtualThreadsExecutor());
        }
        Server server = new Server(threads);
        ServerConnector connector = new ServerConnector(server);
        connector.setHost(Program.LOOPBACK);
        server.addConnector(connector);
        server.setHandler(handler);
        server.start();
        return connector.getLocalPort();
    }

    private static void deploy(Set<Class<?>> classes, ServletContext context) {
        AnnotationConfigWebApplicationContext spring = new AnnotationConfigWebApplicationContext();
        spring.register(Routes.class, Pools.class);
        ServletRegistration.Dynamic servlet = context.addServlet("spring", new DispatcherServlet(spring));
        servlet.addMapping("/api/*");
        servlet.setLoadOnStartup(1);
        FilterRegistration.Dynamic filter = context.addFilter("gate", new GateFilter());
        filter.addMappingForUrlPatterns(EnumSet.of(DispatcherType.REQUEST), false, "/*");
    }
}
