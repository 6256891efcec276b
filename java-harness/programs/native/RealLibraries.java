import java.io.FileOutputStream;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Random;
import java.util.zip.Deflater;

/** Uses the JDK's zlib and files, and SQLite. */
public final class RealLibraries {
    private RealLibraries() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("zip")) {
            zip();
        } else {
            query();
        }
    }

    static void zip() throws Exception {
        byte[] text = new byte[100_000];
        byte[] packed = new byte[2 * text.length];
        Random random = new Random(1);
        for (int at = 0; at < text.length; at++) {
            text[at] = (byte) ('a' + random.nextInt(4));
        }
        try (OutputStream file = new FileOutputStream("packed")) {
            for (int round = 0; round < 20; round++) {
                Deflater deflater = new Deflater();
                deflater.setInput(text);
                deflater.finish();
                int length = deflater.deflate(packed);
                deflater.end();
                file.write(packed, 0, length);
            }
        }
        System.out.println(java.util.Arrays.hashCode(packed));
    }

    static void query() throws Exception {
        try (Connection database = DriverManager.getConnection("jdbc:sqlite::memory:");
                Statement statement = database.createStatement()) {
            statement.execute("create table numbers (value double)");
            try (PreparedStatement insert = database.prepareStatement("insert into numbers values (?)")) {
                for (int row = 0; row < 500; row++) {
                    insert.setDouble(1, row / 4.0);
                    insert.executeUpdate();
                }
            }
            double sum = 0;
            try (ResultSet rows = statement.executeQuery("select value from numbers")) {
                while (rows.next()) {
                    sum += rows.getDouble(1);
                }
            }
            System.out.println(sum);
        }
    }
}
