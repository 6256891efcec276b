import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.function.Predicate;

/** Loads {@link Plugin} through unusual class loaders. The argument picks which. */
public final class Loaders {
    static final class Isolated extends ClassLoader {
        private final Predicate<String> delegates;

        Isolated(Predicate<String> delegates) {
            super(null);
            this.delegates = delegates;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!delegates.test(name)) {
                throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
        }

        int run(String name, byte[] bytes) throws ReflectiveOperationException {
            Class<?> plugin = defineClass(name, bytes, 0, bytes.length);
            return ((IntSupplier) plugin.getConstructor().newInstance()).getAsInt();
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Loaders.class.getResource("Plugin.class").toURI()));
        switch (args[0]) {
            case "isolated":
                System.out.println(isolated().run("Plugin", bytes) + isolated().run(null, bytes));
                break;
            case "sandbox":
                List<String> allowed = Arrays.asList(
                        "java.lang.Object", "java.lang.Integer", "java.util.function.IntSupplier");
                System.out.println(new Isolated(allowed::contains).run("Plugin", bytes));
                break;
            case "slow-sandbox":
                defineWhileAsked(bytes);
                break;
            case "dropped":
                drop(bytes);
                break;
            default:
                damage(bytes);
        }
    }

    /** Refuses the probe class, but only once a second thread has defined a class of its own. */
    static final class SlowSandbox extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final CountDownLatch asked = new CountDownLatch(1);
        final CountDownLatch defined = new CountDownLatch(1);

        SlowSandbox() {
            super(null);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.contains("Tracecast")) {
                return super.loadClass(name, resolve);
            }
            if (asked.getCount() > 0) {
                asked.countDown();
                await(defined);
            }
            throw new ClassNotFoundException(name);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static void await(CountDownLatch latch) {
        try {
            latch.await(2, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void defineWhileAsked(byte[] plugin) throws Exception {
        byte[] other = Files.readAllBytes(Paths.get(Loaders.class.getResource("Detours.class").toURI()));
        SlowSandbox loader = new SlowSandbox();
        Thread first = new Thread(() -> {
            loader.define(other);
            loader.asked.countDown();
        });
        first.start();
        await(loader.asked);
        Class<?> second = loader.define(plugin);
        loader.defined.countDown();
        first.join();
        System.out.println(((IntSupplier) second.getConstructor().newInstance()).getAsInt());
    }

    static Isolated isolated() {
        return new Isolated(name -> name.startsWith("java."));
    }

    static void drop(byte[] bytes) throws ReflectiveOperationException {
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        for (int i = 1; i <= 200; i++) {
            loaders.add(use(bytes));
            if (i % 20 == 0) {
                System.gc();
            }
        }
        // A loader is kept for as long as a compiler works on one of its methods.
        for (int i = 0; i < 100 && !loaders.isEmpty(); i++) {
            System.gc();
            loaders.removeIf(loader -> loader.get() == null);
        }
        System.out.println("alive " + loaders.size());
    }

    static WeakReference<ClassLoader> use(byte[] bytes) throws ReflectiveOperationException {
        Isolated loader = isolated();
        loader.run("Plugin", bytes);
        return new WeakReference<>(loader);
    }

    /** Prints the JVM's verdict on the class cut at every length, and with every byte changed. */
    static void damage(byte[] bytes) {
        for (int at = 0; at < bytes.length; at++) {
            byte[] changed = bytes.clone();
            changed[at] ^= (byte) 0xff;
            System.out.println(at + " " + verdict(Arrays.copyOf(bytes, at)) + " " + verdict(changed));
        }
    }

    static String verdict(byte[] bytes) {
        try {
            return "gives " + isolated().run("Plugin", bytes);
        } catch (LinkageError | ReflectiveOperationException | RuntimeException e) {
            return e.getClass().getName();
        }
    }
}
