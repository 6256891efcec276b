import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Methods that time themselves by ThreadMXBean. The argument is the number of rival threads. */
public final class CpuTime {
    private static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();
    private static final String[] METHODS = {"computes", "sleeps", "doesBoth", "makesShortCalls"};
    private static volatile long result;

    public static void main(String[] args) throws InterruptedException {
        // Loading and linking happen here, outside any request.
        measure(new long[METHODS.length]);
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Thread rival = new Thread(() -> {
                while (true) {
                    result = Work.compute(result, 10_000);
                }
            });
            rival.setDaemon(true);
            rival.start();
        }
        long[] spent = new long[METHODS.length];
        request(spent);
        for (int i = 0; i < METHODS.length; i++) {
            System.out.println(METHODS[i] + " " + spent[i]);
        }
    }

    static void request(long[] spent) throws InterruptedException {
        measure(spent);
    }

    static void measure(long[] spent) throws InterruptedException {
        spent[0] = computes();
        spent[1] = sleeps();
        spent[2] = doesBoth();
        spent[3] = makesShortCalls();
    }

    static long computes() {
        long start = BEAN.getCurrentThreadCpuTime();
        result = Work.compute(start, 20_000_000);
        return BEAN.getCurrentThreadCpuTime() - start;
    }

    static long sleeps() throws InterruptedException {
        long start = BEAN.getCurrentThreadCpuTime();
        for (int i = 0; i < 200; i++) {
            Thread.sleep(1);
        }
        return BEAN.getCurrentThreadCpuTime() - start;
    }

    static long doesBoth() throws InterruptedException {
        long start = BEAN.getCurrentThreadCpuTime();
        for (int i = 0; i < 20; i++) {
            result = Work.compute(start, 500_000);
            Thread.sleep(1);
        }
        return BEAN.getCurrentThreadCpuTime() - start;
    }

    /** Its probes follow each other so closely that the agent seldom asks the kernel. */
    static long makesShortCalls() {
        long start = BEAN.getCurrentThreadCpuTime();
        for (int i = 0; i < 50_000; i++) {
            result = shortCall(i);
        }
        return BEAN.getCurrentThreadCpuTime() - start;
    }

    static long shortCall(long seed) {
        return Work.compute(seed, 300);
    }
}
