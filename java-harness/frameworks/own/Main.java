package shop;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlin.coroutines.jvm.internal.ContinuationImpl;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.DelayKt;
import reactor.core.publisher.Mono;
import truth.Truth;

/** What only its settings file makes requests of: roots that return before they are done, and a framework of its own. */
public final class Main {
    private static final int MILLIS = 100;
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();
    private static final ExecutorService POOL = Executors.newFixedThreadPool(1);
    private static final Queue<Runnable> WORK = new ConcurrentLinkedQueue<>();
    private static final Runnable NEXT = () -> WORK.remove().run();

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        Truth.ready();
        // The libraries load outside requests.
        Mono.delay(Duration.ofMillis(1)).map(tick -> tick).onErrorReturn(0L).flux().blockLast();
        BuildersKt.runBlocking(EmptyCoroutineContext.INSTANCE, (scope, next) -> DelayKt.delay(1, next));
        for (int round = 0; round < 9; round++) {
            boolean fails = round % 3 == 2;
            future(fails).exceptionally(error -> "").join();
            mono(fails).map(String::trim).onErrorReturn("").flux().blockLast();
            BuildersKt.runBlocking(EmptyCoroutineContext.INSTANCE, (scope, next) -> suspending(next));
            Semaphore held = new Semaphore(0);
            POOL.execute(held::acquireUninterruptibly);
            if (round > 0) {
                WORK.add(() -> {});
                POOL.execute(NEXT);
            }
            share(held);
        }
        new Desk().serve();
        Truth.finish();
    }

    private static String finish(Truth.Request request, boolean fails) {
        String text = request.work();
        if (fails) {
            request.fail();
            throw new IllegalStateException("out of stock");
        }
        request.end();
        return text;
    }

    static CompletableFuture<String> future(boolean fails) {
        Truth.Request request = Truth.begin("shop.Main::future");
        CompletableFuture<String> due = new CompletableFuture<>();
        TIMER.schedule(() -> due.complete(""), MILLIS, TimeUnit.MILLISECONDS);
        return due.thenApply(none -> finish(request, fails));
    }

    static Mono<String> mono(boolean fails) {
        Truth.Request request = Truth.begin("shop.Main::mono");
        return Mono.delay(Duration.ofMillis(MILLIS)).map(tick -> finish(request, fails));
    }

    /** What Kotlin makes of {@code suspend fun suspending() { delay(MILLIS); finish() }}. */
    @SuppressWarnings("unchecked")
    static Object suspending(Continuation<?> caller) {
        if (caller instanceof State state) {
            return finish(state.request, false);
        }
        return DelayKt.delay(MILLIS, new State((Continuation<Object>) caller));
    }

    private static final class State extends ContinuationImpl {
        private static final long serialVersionUID = 1;

        private final transient Truth.Request request = Truth.begin("shop.Main::suspending");

        State(Continuation<Object> caller) {
            super(caller);
        }

        @Override
        public Object invokeSuspend(Object resumedWith) {
            suspending(this);
            return Unit.INSTANCE;
        }
    }

    /** Its task is the very object that other code has just put into the same queue. */
    static void share(Semaphore held) throws InterruptedException {
        Truth.Request request = Truth.begin("shop.Main::share");
        Semaphore done = new Semaphore(0);
        WORK.add(() -> {
            request.work();
            done.release();
        });
        POOL.execute(NEXT);
        Thread.sleep(MILLIS);
        held.release();
        done.acquire();
        request.end();
    }
}
