package harness.fuseki;

import harness.launch.Options;
import harness.launch.Program;
import org.apache.jena.fuseki.main.FusekiServer;
import org.apache.jena.fuseki.main.cmds.FusekiMain;
import org.apache.jena.fuseki.system.FusekiLogging;
import org.apache.jena.sparql.core.DatasetGraph;
import org.apache.jena.sparql.function.FunctionRegistry;

/** Does what {@code FusekiMainCmd --localhost --mem /ds} does, on a free port, and fills the dataset. */
public final class FusekiLauncher {
    private FusekiLauncher() {}

    public static void main(String[] arguments) {
        Program.serve(arguments, FusekiLauncher::start);
    }

    private static int start(Options options) {
        options.rejectUnknown();
        FusekiLogging.setLogging();
        FusekiServer server = FusekiMain.build("--localhost", "--port", "0", "--mem", "/ds");
        DatasetGraph dataset = server.getDataAccessPointRegistry().get("/ds").getDataService().getDataset();
        dataset.executeWrite(() -> Catalogue.fill(dataset));
        FunctionRegistry.get().put("urn:shop:distance", uri -> new Distance());
        return server.start().getPort();
    }
}
