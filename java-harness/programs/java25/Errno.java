import java.io.FileInputStream;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.List;

/** Uses up its descriptors, so that system calls fail inside probes, and looks at errno. */
@SuppressWarnings("restricted")
public final class Errno {
    private static final int TOO_MANY_FILES = 24;
    private static final MethodHandle LOCATION = Linker.nativeLinker().downcallHandle(
            Linker.nativeLinker().defaultLookup().findOrThrow("__errno_location"),
            FunctionDescriptor.of(ValueLayout.ADDRESS));
    private static int clobbered;

    public static void main(String[] args) throws IOException, InterruptedException {
        check();
        Runnable check = Errno::check;
        List<FileInputStream> files = new ArrayList<>();
        try {
            while (true) {
                files.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException full) {
            for (int i = 0; i < 10; i++) {
                Thread thread = new Thread(check);
                thread.start();
                thread.join();
            }
        }
        for (FileInputStream file : files) {
            file.close();
        }
        System.out.println("clobbered " + clobbered);
    }

    static void check() {
        MemorySegment errno;
        try {
            errno = ((MemorySegment) LOCATION.invokeExact()).reinterpret(Integer.BYTES);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
        errno.set(ValueLayout.JAVA_INT, 0, 0);
        request();
        if (errno.get(ValueLayout.JAVA_INT, 0) == TOO_MANY_FILES) {
            clobbered++;
        }
    }

    static void request() {}
}
