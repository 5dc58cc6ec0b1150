import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;

/** Tasks that wait for ever, with the top frames of an idle worker. Their threads become "stuck-NAME". */
final class Stuck {
    private static final SynchronousQueue<Thread> ARRIVALS = new SynchronousQueue<>();

    private Stuck() {}

    /** Returns once a worker of the pool is stuck. */
    static void on(String name, Executor pool) throws InterruptedException {
        pool.execute(() -> inTake(name));
        await();
    }

    static void inTake(String name) {
        in(name, () -> new LinkedBlockingQueue<>().take());
    }

    static void in(String name, Threads.Body wait) {
        Thread.currentThread().setName("stuck-" + name);
        Threads.runOrHalt(() -> {
            ARRIVALS.put(Thread.currentThread());
            wait.run();
        });
    }

    static void await() throws InterruptedException {
        Threads.awaitBlocked(ARRIVALS.take());
    }
}
