import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** A record with a type annotation, a compact constructor and generated methods. */
public final class Records {
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Positive {}

    record Point(@Positive int x) {
        Point {
            x = Math.abs(x);
        }
    }

    public static void main(String[] args) {
        Point point = new Point(-3);
        System.out.println(point.toString() + point.x() + point.equals(new Point(3)));
        System.out.println(Point.class.getRecordComponents()[0].getAnnotatedType());
    }
}
