package sample.servlets;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletContainerInitializer;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServlet;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Registers the servlets and the filter in whichever container starts it. */
public final class WebApplication implements ServletContainerInitializer {
    private static final int WORKERS = 4;

    /** Puts the JSP into the container's document root. The container compiles it at the first request. */
    public static Path unpackPages(Path folder) throws IOException {
        Path root = Files.createDirectory(folder.resolve("pages"));
        try (InputStream page = WebApplication.class.getResourceAsStream("hello.jsp")) {
            Files.copy(page, root.resolve("hello.jsp"));
        }
        return root;
    }

    @Override
    public void onStartup(Set<Class<?>> classes, ServletContext context) {
        ExecutorService workers = Executors.newFixedThreadPool(WORKERS);
        context.addListener(new ServletContextListener() {
            @Override
            public void contextDestroyed(ServletContextEvent event) {
                workers.shutdown();
            }
        });
        add(context, "/health", new HealthServlet());
        add(context, "/any/*", new HealthServlet());
        add(context, "/items/*", new ItemServlet());
        add(context, "/fail", new FailingServlet());
        add(context, "/echo/*", new EchoServlet());
        add(context, "/page", new PageServlet());
        add(context, "/work", new WorkServlet());
        add(context, "/async/*", new AsyncServlet(workers));
        add(context, "/handoff/*", new HandOffServlet(workers));
        add(context, "/outgoing/*", new OutgoingServlet());
        add(context, "/serialize", new SerializingServlet());

        FilterRegistration.Dynamic filter = context.addFilter("stamp", new StampFilter());
        filter.setAsyncSupported(true);
        filter.addMappingForUrlPatterns(EnumSet.of(DispatcherType.REQUEST), true, "/*");
    }

    private static void add(ServletContext context, String pattern, HttpServlet servlet) {
        ServletRegistration.Dynamic registration = context.addServlet(pattern, servlet);
        registration.setAsyncSupported(true);
        registration.addMapping(pattern);
    }
}
