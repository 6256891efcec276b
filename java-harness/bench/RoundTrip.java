import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;

/** Prints by how many nanoseconds the median round trip to the second JDBC URL is longer than that to the first. */
public final class RoundTrip {
    private static final int DIRECT_TRIPS = 5000;
    private static final int SLOW_TRIPS = 300;

    private RoundTrip() {}

    public static void main(String[] urls) throws SQLException {
        long direct = median(urls[0], DIRECT_TRIPS);
        System.out.println(median(urls[1], SLOW_TRIPS) - direct);
    }

    private static long median(String url, int trips) throws SQLException {
        long[] times = new long[trips];
        try (Connection connection = DriverManager.getConnection(url);
                PreparedStatement statement = connection.prepareStatement("SELECT 1")) {
            for (int trip = 0; trip < trips; trip++) {
                long start = System.nanoTime();
                statement.executeQuery();
                times[trip] = System.nanoTime() - start;
            }
        }
        Arrays.sort(times);
        return times[trips / 2];
    }
}
