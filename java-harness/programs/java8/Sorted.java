import java.util.TreeMap;

/** Uses a class that is in the JDK's archive, and that the JVM's own start does not load. */
public final class Sorted {
    public static void main(String[] args) {
        new TreeMap<String, String>().put("key", "value");
    }
}
