package sample.jaxrs;

import harness.launch.Program;
import harness.launch.ScratchFolder;
import java.io.IOException;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.glassfish.jersey.CommonProperties;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.ServerProperties;
import org.glassfish.jersey.servlet.ServletContainer;

/** A library's JAX-RS resources, on Jersey's servlet in Tomcat. */
public final class LibraryServer {
    private LibraryServer() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> start());
    }

    private static int start() throws IOException, LifecycleException {
        ResourceConfig resources = new ResourceConfig(BookResource.class, DeskResource.class)
                .property(ServerProperties.WADL_FEATURE_DISABLE, true)
                .property(ServerProperties.RESPONSE_SET_STATUS_OVER_SEND_ERROR, true)
                .property(CommonProperties.PROVIDER_DEFAULT_DISABLE, "ALL");

        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(ScratchFolder.create().toString());
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "jersey", new ServletContainer(resources)).setLoadOnStartup(1);
        context.addServletMapping("/api/*", "jersey");

        Connector connector = tomcat.getConnector();
        connector.setPort(0);
        connector.setProperty("address", Program.LOOPBACK);
        tomcat.start();
        return connector.getLocalPort();
    }
}
