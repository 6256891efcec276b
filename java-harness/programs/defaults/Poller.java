import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import site.Site;

/**
 * "/poll" starts a task that schedules itself again, and "/mail" three tasks that follow one another.
 * Both begin to do so once "/go" is asked for, and so after their answers.
 */
public final class Poller {
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();
    private static final CountDownLatch GO = new CountDownLatch(1);

    private static int polls;

    private Poller() {}

    public static void main(String[] arguments) throws Exception {
        Site.run(path -> {
            if (path.equals("/go")) {
                GO.countDown();
            } else {
                TIMER.submit(() -> {
                    GO.await();
                    return path.equals("/poll") ? poll() : mail(3);
                });
            }
            return 204;
        });
        TIMER.shutdown();
    }

    private static Void poll() {
        if (++polls < 200) {
            TIMER.schedule(Poller::poll, 1, TimeUnit.MILLISECONDS);
        } else {
            System.out.println("polled " + polls);
        }
        return null;
    }

    private static Void mail(int left) {
        if (left > 1) {
            TIMER.submit(() -> mail(left - 1));
        }
        return null;
    }
}
