package sample.jetty;

import harness.launch.Program;
import harness.launch.ScratchFolder;
import java.io.IOException;
import java.io.Writer;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.eclipse.jetty.ee11.apache.jsp.JettyJasperInitializer;
import org.eclipse.jetty.ee11.jsp.JettyJspServlet;
import org.eclipse.jetty.ee11.servlet.DefaultServlet;
import org.eclipse.jetty.ee11.servlet.ErrorHandler;
import org.eclipse.jetty.ee11.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import sample.servlets.WebApplication;

/** The sample servlets on Jetty. */
public final class JettyLauncher {
    /** Warns of missing schemas for XML validation, which is off. Held here, or its level would be forgotten. */
    private static final Logger SCHEMA_LOG = Logger.getLogger("org.apache.tomcat.util.descriptor.DigesterFactory");

    private JettyLauncher() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> start(ScratchFolder.create()));
    }

    private static int start(Path folder) throws Exception {
        SCHEMA_LOG.setLevel(Level.SEVERE);
        Server server = new Server();
        ServerConnector connector = new ServerConnector(server);
        connector.setHost(Program.LOOPBACK);
        server.addConnector(connector);

        ServletContextHandler context = new ServletContextHandler("/");
        context.setBaseResourceAsPath(WebApplication.unpackPages(folder));
        context.setTempDirectory(folder.resolve("work").toFile());
        // Jasper wants a URLClassLoader to build on, and would otherwise search every jar for tag libraries.
        context.setClassLoader(new URLClassLoader(new URL[0], JettyLauncher.class.getClassLoader()));
        context.setAttribute("org.eclipse.jetty.jsp.precompiled", Boolean.TRUE);
        context.addServletContainerInitializer(new JettyJasperInitializer());
        context.addServlet(JettyJspServlet.class, "*.jsp");
        context.addServlet(DefaultServlet.class, "/");
        context.addServletContainerInitializer(new WebApplication());

        context.setErrorHandler(new PlainErrors());

        server.setHandler(context);
        server.start();
        return connector.getLocalPort();
    }

    /** Error pages with no port and no stack trace are the same in every run. */
    private static final class PlainErrors extends ErrorHandler {
        @Override
        protected void writeErrorHtmlBody(Request request, Writer page, int status, String message, Throwable cause)
                throws IOException {
            page.write("<h1>Status " + status + "</h1>\n");
        }
    }
}
