import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.RecursiveTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Each {@code plant} method has other threads do the work. The CPU time of that work is printed for each. */
public final class HandOffs {
    private static final int ROUNDS = 3;
    private static final ExecutorService POOL = Executors.newFixedThreadPool(2);
    private static final ScheduledExecutorService TIMER = Executors.newScheduledThreadPool(1);
    private static final Map<String, AtomicLong> CPU = new ConcurrentHashMap<>();

    private HandOffs() {}

    public static void main(String[] arguments) throws Exception {
        work("Nobody");
        for (int round = 0; round < ROUNDS; round++) {
            plantExecutor();
            plantTimer();
            plantStages();
            plantCommonPool();
            plantStream();
            plantForks();
            plantThread();
            CompletableFuture<Integer> trigger = new CompletableFuture<>();
            CompletableFuture<Integer> dependent = plantDependent(trigger);
            trigger.complete(0);
            dependent.join();
            // The pools' threads were started in requests, and this work belongs to none.
            POOL.submit(() -> work("Nobody")).get();
            TIMER.submit(() -> work("Nobody")).get();
            CompletableFuture.runAsync(() -> work("Nobody")).join();
            if (Double.parseDouble(System.getProperty("java.specification.version")) >= 21) {
                plantVirtualThread();
                plantVirtualExecutor();
            }
        }
        POOL.shutdown();
        TIMER.shutdown();
        // A task's result is there a moment before its thread has left it.
        Thread.sleep(500);
        CPU.forEach((name, cpu) -> System.out.println(name + " " + cpu));
    }

    private static int work(String name) {
        // Nothing but the computation may lie between the readings: it alone is compared.
        long before = Meter.cpuSoFar();
        Meter.compute();
        long spent = Meter.cpuSoFar() - before;
        CPU.computeIfAbsent(name, key -> new AtomicLong()).addAndGet(spent);
        return 0;
    }

    private static void plantExecutor() throws Exception {
        POOL.submit(() -> work("Executor")).get();
    }

    private static void plantTimer() throws Exception {
        TIMER.schedule(() -> work("Timer"), 1, TimeUnit.MILLISECONDS).get();
    }

    private static void plantStages() {
        CompletableFuture.supplyAsync(() -> work("Stages"), POOL)
                .thenApply(done -> work("Stages"))
                .thenComposeAsync(done -> CompletableFuture.supplyAsync(() -> work("Stages"), POOL), POOL)
                .thenCombine(CompletableFuture.supplyAsync(() -> work("Stages"), POOL), (one, two) -> work("Stages"))
                .join();
    }

    private static void plantCommonPool() {
        CompletableFuture.supplyAsync(() -> work("CommonPool")).thenApplyAsync(done -> work("CommonPool")).join();
    }

    /** The stage runs once the request has returned, on a thread that is in none. */
    private static CompletableFuture<Integer> plantDependent(CompletableFuture<Integer> trigger) {
        return trigger.thenApply(done -> work("Dependent"));
    }

    private static void plantStream() {
        IntStream.range(0, 8).parallel().forEach(item -> work("Stream"));
    }

    private static final class Halves extends RecursiveTask<Integer> {
        private static final long serialVersionUID = 1L;

        private final int size;

        Halves(int size) {
            this.size = size;
        }

        @Override
        protected Integer compute() {
            if (size == 1) {
                return work("Forks");
            }
            ForkJoinTask<Integer> left = new Halves(size / 2).fork();
            return new Halves(size / 2).compute() + left.join();
        }
    }

    private static void plantForks() {
        ForkJoinPool.commonPool().invoke(new Halves(4));
    }

    private static void plantThread() throws InterruptedException {
        Thread thread = new Thread(() -> work("Thread"));
        thread.start();
        thread.join();
    }

    /** A virtual thread cannot read its CPU time. The sleep takes it off its carrier. */
    private static int workVirtually() {
        try {
            Thread.sleep(1);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        Meter.compute();
        return 0;
    }

    private static void plantVirtualThread() throws Exception {
        Runnable task = HandOffs::workVirtually;
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }

    private static void plantVirtualExecutor() throws Exception {
        Object executor = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        Callable<Integer> task = HandOffs::workVirtually;
        ((ExecutorService) executor).submit(task).get();
    }
}
