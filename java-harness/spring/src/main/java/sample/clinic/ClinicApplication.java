package sample.clinic;

import harness.launch.Options;
import harness.launch.Program;
import harness.launch.ScratchFolder;
import java.io.IOException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.context.WebServerApplicationContext;
import org.springframework.context.ApplicationContext;

/** A pet clinic on Spring Boot. */
@SpringBootApplication
public class ClinicApplication {
    public static void main(String[] arguments) {
        Program.serve(arguments, ClinicApplication::start);
    }

    private static int start(Options options) throws IOException {
        String[] settings = {
            "--spring.datasource.url=" + options.text("--jdbc-url", "jdbc:h2:mem:clinic"),
            "--spring.datasource.hikari.maximum-pool-size=" + options.positive("--pool", 10),
            "--server.tomcat.threads.max=" + options.positive("--threads", 50),
            "--spring.threads.virtual.enabled=" + options.flag("--virtual-threads"),
            "--spring.profiles.active=" + (options.flag("--pages") ? "pages" : "default"),
            "--logging.level.root=" + (options.flag("--verbose") ? "info" : "warn"),
            "--server.address=" + Program.LOOPBACK,
            "--server.port=0",
            "--server.tomcat.basedir=" + ScratchFolder.create(),
        };
        options.rejectUnknown();
        ApplicationContext context = SpringApplication.run(ClinicApplication.class, settings);
        context.getBean(ClinicRepository.class).fill();
        return ((WebServerApplicationContext) context).getWebServer().getPort();
    }
}
