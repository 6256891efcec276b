package orders;

import java.io.IOException;
import java.sql.SQLException;
import java.util.function.Supplier;
import javax.servlet.ServletException;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Places an order: reads its lines, looks for a known address like its own, and reserves the stock. */
@SuppressWarnings("serial")
final class OrderServlet extends HttpServlet {
    private static final String STREET = " Long Acre Lane, Upper Slaughter, near Cheltenham, Gloucestershire, England";

    private final OrderLines lines;
    private final Supplier<Settings> settings;
    private final Stock stock = new Stock();

    OrderServlet(OrderLines lines, Supplier<Settings> settings) {
        this.lines = lines;
        this.settings = settings;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        Settings now = settings.get();
        int order = Integer.parseInt(request.getPathInfo().substring(1));
        try {
            int items = lines.items(order, now.batchesLines);
            int distance = nearestAddress(order + STREET, now.addressesCompared);
            response.getWriter().println(items + " " + distance + " " + stock.reserve(items, now));
        } catch (SQLException | InterruptedException e) {
            throw new ServletException(e);
        }
    }

    private static int nearestAddress(String address, int others) {
        int nearest = Integer.MAX_VALUE;
        for (int other = 0; other < others; other++) {
            nearest = Math.min(nearest, LevenshteinDistance.getDefaultInstance().apply(address, STREET + other));
        }
        return nearest;
    }
}
