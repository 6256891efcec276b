package sample.tomcat;

import jakarta.servlet.ServletContainerInitializer;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.Context;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.Tomcat;
import sample.servlets.WebApplication;

/**
 * Deploys the servlets again and again, each time in a class loader of their own. It uses Tomcat's
 * parallel deployment: an older version stays for one more turn, so no request fails.
 */
final class Redeployer {
    private final Tomcat tomcat;
    private final Path root;
    private final Deque<Context> versions = new ArrayDeque<>();
    private int deployed;

    private Redeployer(Tomcat tomcat, Path root) {
        this.tomcat = tomcat;
        this.root = root;
    }

    static void start(Tomcat tomcat, Path root, Duration lifetime) throws IOException {
        URI jar = URI.create(WebApplication.class.getProtectionDomain().getCodeSource().getLocation().toString());
        Files.copy(Path.of(jar), Files.createDirectories(root.resolve("WEB-INF/lib")).resolve("servlets.jar"));
        Redeployer redeployer = new Redeployer(tomcat, root);
        redeployer.deploy();
        long millis = lifetime.toMillis();
        Executors.newSingleThreadScheduledExecutor()
                .scheduleWithFixedDelay(redeployer::deploy, millis, millis, TimeUnit.MILLISECONDS);
    }

    private void deploy() {
        StandardContext context = new StandardContext();
        String version = String.format("%09d", ++deployed);
        context.setName("##" + version);
        context.setPath("");
        context.setWebappVersion(version);
        context.setDocBase(root.toString());
        context.addLifecycleListener(new Tomcat.FixContextListener());
        context.addServletContainerInitializer(Redeployer::initialize, null);
        tomcat.getHost().addChild(context);
        versions.add(context);
        if (versions.size() > 2) {
            tomcat.getHost().removeChild(versions.remove());
        }
        System.out.println("deployed " + deployed);
    }

    private static void initialize(Set<Class<?>> classes, ServletContext context) throws ServletException {
        try {
            Class<?> own = context.getClassLoader().loadClass(WebApplication.class.getName());
            ((ServletContainerInitializer) own.getConstructor().newInstance()).onStartup(classes, context);
        } catch (ReflectiveOperationException e) {
            throw new ServletException(e);
        }
    }
}
