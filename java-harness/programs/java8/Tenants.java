import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/** Loads a class that allocates, in one loader after another, and counts the loaders that are left. */
public final class Tenants {
    private Tenants() {}

    public static void main(String[] args) throws Exception {
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            loaders.add(visit());
            if (i % 20 == 0) {
                System.gc();
            }
        }
        for (int i = 0; i < 20 && !loaders.isEmpty(); i++) {
            System.gc();
            Thread.sleep(10);
            loaders.removeIf(loader -> loader.get() == null);
        }
        System.out.println("left " + loaders.size());
    }

    private static WeakReference<ClassLoader> visit() throws Exception {
        URL[] path = {Tenants.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            ((Runnable) loader.loadClass("Tenants$Tenant").getConstructor().newInstance()).run();
            return new WeakReference<>(loader);
        }
    }

    /** Its objects are alive for as long as its loader is, and keep that alive. */
    public static final class Tenant implements Runnable {
        private static final List<Tenant> KEPT = new ArrayList<>();

        public Tenant() {}

        @Override
        public void run() {
            for (int i = 0; i < 10_000; i++) {
                KEPT.add(new Tenant());
            }
        }
    }
}
