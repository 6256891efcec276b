import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.Callable;

/** Leaves two classes loaded that the JVM refuses to retransform. */
public final class LiveMisfits implements Callable<String> {
    private final Class<?> unlinkable = new Forgetful().define("LiveMisfits$Catcher");

    LiveMisfits() throws IOException {}

    static final class Failed {
        static final int VALUE = Integer.parseInt("none");

        static int value() {
            return VALUE;
        }
    }

    static final class Absent extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static final class Catcher {
        int attempt(Runnable work) {
            try {
                work.run();
                return 0;
            } catch (Absent absent) {
                return 1;
            }
        }
    }

    /** Finds only the JDK's classes, and so not the one that {@link Catcher} catches. */
    static final class Forgetful extends ClassLoader {
        Forgetful() {
            super(null);
        }

        Class<?> define(String name) throws IOException {
            try (InputStream file = LiveMisfits.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = new byte[file.available()];
                new DataInputStream(file).readFully(bytes);
                return defineClass(name, bytes, 0, bytes.length);
            }
        }
    }

    @Override
    public String call() {
        try {
            return "initialized to " + Failed.value();
        } catch (LinkageError expected) {
            return unlinkable.getName();
        }
    }
}
