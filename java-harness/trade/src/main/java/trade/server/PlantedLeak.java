package trade.server;

import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import org.apache.catalina.Context;
import org.apache.tomcat.util.descriptor.web.FilterDef;
import org.apache.tomcat.util.descriptor.web.FilterMap;

/** For {@code --leak ACTION}: each request of that action leaves a receipt behind, for good. */
final class PlantedLeak implements Filter {
    private static final int RECEIPT_BYTES = 4096;
    private static final Queue<byte[]> RECEIPTS = new ConcurrentLinkedQueue<>();

    private final String action;

    private PlantedLeak(String action) {
        this.action = action;
    }

    static void install(Context context, String action) {
        FilterDef filter = new FilterDef();
        filter.setFilterName("leak");
        filter.setFilter(new PlantedLeak(action));
        context.addFilterDef(filter);
        FilterMap mapping = new FilterMap();
        mapping.setFilterName("leak");
        mapping.addURLPattern("/app");
        context.addFilterMap(mapping);
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (action.equals(request.getParameter("action"))) {
            keepReceipt();
        }
        chain.doFilter(request, response);
    }

    private static void keepReceipt() {
        RECEIPTS.add(new byte[RECEIPT_BYTES]);
    }
}
