import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import site.Site;

/** Prepares its statements at its start. Its 20th request runs one of them 5,000 times. */
public final class Stockroom {
    private static int served;

    private Stockroom() {}

    public static void main(String[] arguments) throws Exception {
        Connection database = DriverManager.getConnection("jdbc:h2:mem:");
        PreparedStatement usual = database.prepareStatement("select 'sesame' as usual");
        PreparedStatement rare = database.prepareStatement("select sum(x * rand()) from system_range(1, 300)");
        Site.run(path -> {
            usual.executeQuery().close();
            for (int i = ++served == 20 ? 5000 : 0; i > 0; i--) {
                rare.executeQuery().close();
            }
            return 204;
        });
    }
}
