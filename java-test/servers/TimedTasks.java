import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;

/** Executors of one thread, whose tasks follow one another at once in the same stack. */
final class TimedTasks {
    private static final List<ExecutorService> EXECUTORS = new ArrayList<>();

    private TimedTasks() {}

    private static ThreadFactory named(String name) {
        return worker -> new Thread(worker, name);
    }

    /** The pools are "task-fixed" and "task-scheduled". */
    static void start() {
        EXECUTORS.add(Executors.newFixedThreadPool(1, named("task-fixed")));
        EXECUTORS.add(Executors.newScheduledThreadPool(1, named("task-scheduled")));
    }

    private static Void work(int number, long lengthNs) throws ReflectiveOperationException {
        Mdc.put("request", Integer.toString(number));
        Threads.parkUntil(System.nanoTime() + lengthNs);
        Mdc.remove("request");
        return null;
    }

    /**
     * Gives each executor that many rounds of short tasks and then two of 120 ms, and waits for them. The
     * last two of several rounds take 600 ms, so that even a late sampler finds them.
     */
    static void run(int rounds, int shortTasks) throws Exception {
        List<Future<?>> futures = new ArrayList<>();
        for (ExecutorService executor : EXECUTORS) {
            for (int i = 0; i < rounds * (shortTasks + 2); i++) {
                int number = i;
                long longMs = rounds > 1 && i >= (rounds - 1) * (shortTasks + 2) ? 600 : 120;
                long lengthNs = i % (shortTasks + 2) < shortTasks ? 0 : longMs * Threads.MS;
                futures.add(executor.submit(() -> work(number, lengthNs)));
            }
        }
        for (Future<?> future : futures) {
            future.get();
        }
    }
}
