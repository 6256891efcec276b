import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Periodic tasks of each form, and tasks that run once. Each periodic one ends with its third run. */
public class Periodic implements Runnable {
    private static final CountDownLatch CANCELLED = new CountDownLatch(1);

    private int runs;

    public static void main(String[] arguments) throws InterruptedException {
        ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
        pool.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
        pool.scheduleAtFixedRate(new Periodic(), 0, 5, TimeUnit.MILLISECONDS);
        pool.scheduleWithFixedDelay(new Periodic()::refresh, 0, 5, TimeUnit.MILLISECONDS);
        pool.schedule(new Periodic(), 5, TimeUnit.MILLISECONDS);
        Timer timer = new Timer();
        timer.schedule(new Reminder(), 0);
        timer.schedule(new Reminder(), 0, 5);
        CANCELLED.await();
        timer.cancel();
        pool.shutdown();
        pool.awaitTermination(5, TimeUnit.MINUTES);
    }

    @Override
    public void run() {
        refresh();
    }

    private void refresh() {
        if (++runs == 3) {
            throw new IllegalStateException("the last run");
        }
    }

    private static class Reminder extends TimerTask {
        private int runs;

        @Override
        public void run() {
            if (++runs == 3) {
                cancel();
                CANCELLED.countDown();
            }
        }
    }
}
