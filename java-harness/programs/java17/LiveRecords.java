import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** Uses a record whose components have type annotations, and says what reflection finds on them. */
public final class LiveRecords implements Callable<String> {
    LiveRecords() {}

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Unit {
        String value();
    }

    record Line(@Unit("cents") int price, List<@Unit("tag") String> tags) {
        int total() {
            return price * tags.size();
        }
    }

    @Override
    public String call() {
        var components = Arrays.stream(Line.class.getRecordComponents());
        return new Line(4, List.of("a", "b")).total()
                + " "
                + components.map(it -> it.getName() + ": " + it.getAnnotatedType()).toList();
    }
}
