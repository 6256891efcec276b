package shop;

import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogManager;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.support.PeriodicTrigger;
import truth.Task;
import truth.Truth;

/** A job of each kind, each of which stops itself after its last run, and a periodic task that is no job. */
public final class Main {
    private static final int MILLIS = 100;
    private static final Task REPRICE = new Task("shop.Main$Jobs::reprice", 20, 5);
    private static final Task SWEEP = new Task("shop.Main::sweep", 15, 15);
    private static final Task TRIGGERED = new Task("shop.Main::triggered", 12, 4);
    private static final Task REMINDER = new Task("shop.Main$Reminder::run", 11, 0);
    private static final Task REPORT = new Task("shop.Main$Report::execute", 14, 7);
    private static final Task MAIL = new Task("shop.Main$Mail::execute (once)", 9, 0);
    private static final ScheduledExecutorService FOR_ANNOTATIONS = Executors.newSingleThreadScheduledExecutor();
    private static final ScheduledExecutorService FOR_TRIGGERS = Executors.newSingleThreadScheduledExecutor();
    private static final ScheduledExecutorService PLAIN = Executors.newSingleThreadScheduledExecutor();

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        Truth.ready();
        new AnnotationConfigApplicationContext(Jobs.class).start();
        // Its last run throws, which ends it.
        PLAIN.scheduleAtFixedRate(Main::sweep, 0, MILLIS, TimeUnit.MILLISECONDS);
        PLAIN.scheduleAtFixedRate(new FutureTask<>(() -> "a library's housekeeping"), 0, MILLIS, TimeUnit.MILLISECONDS);
        new ConcurrentTaskScheduler(FOR_TRIGGERS).schedule(Main::triggered, new PeriodicTrigger(Duration.ofMillis(MILLIS)));
        new Timer(true).schedule(new Reminder(), 0, MILLIS);
        startQuartz();
        for (Task task : List.of(REPRICE, SWEEP, TRIGGERED, REMINDER, REPORT, MAIL)) {
            task.await();
        }
        Truth.finish();
    }

    private static void startQuartz() throws Exception {
        Properties settings = new Properties();
        settings.setProperty("org.quartz.threadPool.threadCount", "1");
        settings.setProperty("org.quartz.jobStore.misfireThreshold", "3600000");
        Scheduler quartz = new StdSchedulerFactory(settings).getScheduler();
        quartz.start();
        SimpleScheduleBuilder repeated = SimpleScheduleBuilder.simpleSchedule()
                .withIntervalInMilliseconds(MILLIS)
                .withRepeatCount((int) REPORT.left() - 1);
        quartz.scheduleJob(JobBuilder.newJob(Report.class).build(), TriggerBuilder.newTrigger().withSchedule(repeated).build());
        for (long left = MAIL.left(); left > 0; left--) {
            quartz.scheduleJob(JobBuilder.newJob(Mail.class).build(), TriggerBuilder.newTrigger().startNow().build());
        }
    }

    private static void sweep() {
        SWEEP.run();
    }

    private static void triggered() {
        runOn(FOR_TRIGGERS, TRIGGERED);
    }

    private static void runOn(ScheduledExecutorService executor, Task task) {
        if (task.left() == 1) {
            executor.shutdown();
        }
        task.run();
    }

    @Configuration
    @EnableScheduling
    public static class Jobs {
        @Bean(destroyMethod = "")
        public ScheduledExecutorService taskScheduler() {
            return FOR_ANNOTATIONS;
        }

        @Scheduled(fixedDelay = MILLIS)
        public void reprice() {
            runOn(FOR_ANNOTATIONS, REPRICE);
        }
    }

    private static final class Reminder extends TimerTask {
        @Override
        public void run() {
            REMINDER.run();
            if (REMINDER.left() == 0) {
                cancel();
            }
        }
    }

    public static final class Report implements Job {
        @Override
        public void execute(JobExecutionContext context) {
            REPORT.run();
        }
    }

    public static final class Mail implements Job {
        @Override
        public void execute(JobExecutionContext context) {
            MAIL.run();
        }
    }
}
