package sample.tomcat;

import harness.launch.Program;
import harness.launch.ScratchFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.ErrorReportValve;
import org.apache.jasper.servlet.JasperInitializer;
import org.apache.tomcat.util.scan.StandardJarScanner;
import sample.servlets.WebApplication;

/** The sample servlets on Tomcat. */
public final class TomcatLauncher {
    private TomcatLauncher() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, options -> {
            Duration lifetime = options.time("--redeploy-every", null);
            options.rejectUnknown();
            return start(ScratchFolder.create(), lifetime);
        });
    }

    private static int start(Path folder, Duration lifetime) throws IOException, LifecycleException {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(folder.toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", Program.LOOPBACK);

        // Error pages with no stack trace are the same in every run.
        ErrorReportValve errors = new ErrorReportValve();
        errors.setShowReport(false);
        tomcat.getHost().getPipeline().addValve(errors);

        if (lifetime != null) {
            tomcat.start();
            Redeployer.start(tomcat, WebApplication.unpackPages(folder), lifetime);
            return tomcat.getConnector().getLocalPort();
        }
        Context context = tomcat.addContext("", WebApplication.unpackPages(folder).toString());
        Tomcat.initWebappDefaults(context);
        ((StandardJarScanner) context.getJarScanner()).setScanClassPath(false);
        context.addServletContainerInitializer(new JasperInitializer(), null);
        context.addServletContainerInitializer(new WebApplication(), null);
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }
}
