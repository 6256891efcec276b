import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Arrays;

/** Annotations, parameter names, and methods on both sides of the line for "trivial". */
@Annotated.Visible(value = {@Annotated.Invisible("a"), @Annotated.Invisible("b")}, kind = ElementType.TYPE)
@Annotated.Invisible("c")
public final class Annotated implements Comparable<Annotated>, Cloneable {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Visible {
        Invisible[] value() default {};

        ElementType kind() default ElementType.METHOD;
    }

    @interface Invisible {
        String value();
    }

    @Target(ElementType.TYPE_USE)
    @interface Use {}

    private int field;

    Annotated(int field) {
        this.field = field;
    }

    @Visible
    static Object typeUses(Object value) {
        try {
            if (value instanceof @Use String) return (@Use String) value;
            @Use int hash = value.hashCode();
            return hash;
        } catch (@Use IllegalStateException error) {
            return new @Use Object();
        }
    }

    int getter() {
        return field > 0 ? field : -field;
    }

    void setter(final int newValue) {
        field = newValue;
    }

    void loops() {
        while (field > 0) field--;
    }

    int[] allocates() {
        return new int[field];
    }

    synchronized void locks() {}

    void locksInside() {
        synchronized (this) {
            field = 0;
        }
    }

    native void hasNoCode();

    @Override
    public int compareTo(Annotated other) {
        return Integer.compare(field, other.getter());
    }

    public static String parameterNames() throws NoSuchMethodException {
        return Arrays.toString(Annotated.class.getDeclaredMethod("setter", int.class).getParameters());
    }
}
