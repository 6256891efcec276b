import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.TreeSet;

/** Prints what wrappers must not change, and on stderr the methods that are native. */
public final class Wrapped {
    private Wrapped() {}

    @SuppressWarnings("serial")
    static class Computed implements Serializable {
        public native int open();

        private native int closed();
    }

    static class Declared implements Serializable {
        private static final long serialVersionUID = 7;

        public native int open();
    }

    public static void main(String[] arguments) {
        Library.load();
        System.out.println(ObjectStreamClass.lookup(Computed.class).getSerialVersionUID());
        System.out.println(ObjectStreamClass.lookup(Declared.class).getSerialVersionUID());
        System.out.println(new Computed().open() + new Computed().closed() + new Declared().open());
        System.out.println(aCallerWhoseNameIsFarLongerThanThatOfTheNative());
        System.err.println("natives " + natives(Wrapped.class, Computed.class, Declared.class));
    }

    static int aCallerWhoseNameIsFarLongerThanThatOfTheNative() {
        return go();
    }

    static native int go();

    static String natives(Class<?>... classes) {
        TreeSet<String> names = new TreeSet<>();
        for (Class<?> owner : classes) {
            for (Method method : owner.getDeclaredMethods()) {
                if (Modifier.isNative(method.getModifiers())) {
                    names.add(owner.getSimpleName() + "." + method.getName());
                }
            }
        }
        return String.join(" ", names);
    }
}
