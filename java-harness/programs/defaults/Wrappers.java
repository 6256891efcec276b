import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.Callable;

/** Makes JDBC wrappers of the kinds that loggers and frameworks have. */
final class Wrappers {
    private Wrappers() {}

    /** Asks for its target at the first call that needs one. */
    static <T> T lazy(Class<T> type, Callable<? extends T> target) {
        Object[] made = {null};
        return type.cast(Proxy.newProxyInstance(Wrappers.class.getClassLoader(), new Class<?>[] {type},
            (self, method, arguments) -> {
                if (made[0] == null && method.getName().equals("close")) {
                    return null;
                }
                if (made[0] == null) {
                    made[0] = target.call();
                }
                try {
                    return method.invoke(made[0], arguments);
                } catch (InvocationTargetException e) {
                    throw e.getCause();
                }
            }));
    }

    static <T> T around(Class<T> type, T target) {
        return lazy(type, () -> target);
    }

    /** Gives the same kind of answer to every call. */
    static <T> T answering(Class<T> type, Callable<?> answer) {
        return type.cast(Proxy.newProxyInstance(Wrappers.class.getClassLoader(), new Class<?>[] {type},
            (self, method, arguments) -> answer.call()));
    }
}
