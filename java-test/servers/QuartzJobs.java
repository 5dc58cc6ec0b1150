import java.util.Date;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.quartz.DisallowConcurrentExecution;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;

/**
 * A Quartz scheduler with ten workers, and a job for tomorrow. The arguments may name a kind of job, "poll",
 * "lock" or "stuck", and how many of those run all the time.
 */
public final class QuartzJobs {
    private static CountDownLatch started;

    private QuartzJobs() {}

    public static void main(String[] args) throws Exception {
        Properties settings = new Properties();
        settings.setProperty("org.quartz.threadPool.threadCount", "10");
        Scheduler scheduler = new StdSchedulerFactory(settings).getScheduler();
        scheduler.start();

        Date tomorrow = new Date(System.currentTimeMillis() + TimeUnit.DAYS.toMillis(1));
        schedule(scheduler, Export.class, TriggerBuilder.newTrigger().startAt(tomorrow).build());
        if (args.length > 0) {
            keepRunning(scheduler, jobNamed(args[0]), Integer.parseInt(args[1]));
        }
        Standalone.announce(0);
    }

    private static Class<? extends Job> jobNamed(String name) {
        switch (name) {
            case "poll":
                return Export.class;
            case "lock":
                return Billing.class;
            case "stuck":
                return Import.class;
            default:
                throw new IllegalArgumentException(name);
        }
    }

    private static void keepRunning(Scheduler scheduler, Class<? extends Job> job, int count)
        throws Exception {
        started = new CountDownLatch(count);
        SimpleScheduleBuilder always =
            SimpleScheduleBuilder.simpleSchedule().withIntervalInMilliseconds(1).repeatForever();
        for (int i = 0; i < count; i++) {
            schedule(scheduler, job, TriggerBuilder.newTrigger().withSchedule(always).build());
        }
        started.await();
    }

    private static void schedule(Scheduler scheduler, Class<? extends Job> job, Trigger trigger)
        throws SchedulerException {
        scheduler.scheduleJob(JobBuilder.newJob(job).build(), trigger);
    }

    /** Sleeps between polls of a result. */
    @DisallowConcurrentExecution
    public static final class Export implements Job {
        public Export() {}

        @Override
        public void execute(JobExecutionContext context) {
            started.countDown();
            Threads.runOrHalt(Export::pollForResult);
        }

        private static void pollForResult() throws InterruptedException {
            for (int i = 0; i < 5; i++) {
                Thread.sleep(60);
            }
        }
    }

    /** Holds a lock while it calls a slow service. */
    @DisallowConcurrentExecution
    public static final class Billing implements Job {
        public Billing() {}

        @Override
        public void execute(JobExecutionContext context) {
            started.countDown();
            Threads.runOrHalt(Billing::charge);
        }

        private static void charge() throws Exception {
            synchronized (Billing.class) {
                Standalone.callDownstream();
            }
        }
    }

    /** Waits for a reply that never comes. Quartz's idle workers are in a timed {@code Object.wait} too. */
    @DisallowConcurrentExecution
    public static final class Import implements Job {
        public Import() {}

        @Override
        public void execute(JobExecutionContext context) {
            started.countDown();
            Threads.runOrHalt(this::awaitReply);
        }

        private synchronized void awaitReply() throws InterruptedException {
            while (true) {
                wait(500);
            }
        }
    }
}
