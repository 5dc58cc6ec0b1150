import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BiFunction;

/**
 * Threads named "w-..." that wait for futures, threads and readers. The threads that they wait for sleep.
 * Threads named "decoy" refer to the same objects, but nobody waits for them.
 */
final class Awaited {
    private static final Semaphore ARRIVED = new Semaphore(0);
    private static volatile boolean warmingUp;
    static volatile Object sink;
    static BiFunction<String, Threads.Body, Thread> starter = Threads::start;

    private Awaited() {}

    /** The tests keep this from being inlined, so that its callers stay compiled. */
    static String stay() {
        if (!warmingUp) {
            ARRIVED.release();
            Threads.runOrHalt(() -> Thread.sleep(Long.MAX_VALUE));
        }
        return "";
    }

    static void awaitArrival() throws InterruptedException {
        ARRIVED.acquire();
    }

    private static String spin() {
        ARRIVED.release();
        while (sink != ARRIVED) {
            Threads.compute(1000);
        }
        return "";
    }

    static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    private static ExecutorService executor(String name, BlockingQueue<Runnable> queue) {
        return new ThreadPoolExecutor(1, 1, 1, TimeUnit.HOURS, queue, named(name));
    }

    private static ExecutorService executor(String name) {
        return executor(name, new LinkedBlockingQueue<>());
    }

    static ForkJoinPool forkJoinPool(String name) {
        return new ForkJoinPool(1, pool -> {
            ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
            thread.setName(name);
            return thread;
        }, null, false);
    }

    /** Starts a thread that refers to the object and sleeps. */
    static void addDecoy(Object object) throws InterruptedException {
        Threads.start("decoy", () -> {
            stay();
            sink = object;
        });
        ARRIVED.acquire();
    }

    /** Starts a thread, and returns once it has called stay. */
    static Thread startStaying(String name, Threads.Body body) throws InterruptedException {
        Thread thread = starter.apply(name, body);
        ARRIVED.acquire();
        return thread;
    }

    static void startWaiting(String name, Threads.Body body) {
        Thread thread = Threads.start(name, body);
        while (thread.getState() != Thread.State.WAITING && thread.getState() != Thread.State.TIMED_WAITING) {
            Threads.parkUntil(System.nanoTime() + Threads.MS);
        }
    }

    private static void await(String name, Future<?> future) throws InterruptedException {
        addDecoy(future);
        startWaiting(name, future::get);
    }

    private static void awaitRunning(String name, Future<?> future) throws InterruptedException {
        ARRIVED.acquire();
        await(name, future);
    }

    /** Returns the executor once its only thread is busy. */
    private static ExecutorService busy(ExecutorService executor) throws InterruptedException {
        executor.submit(Awaited::stay);
        ARRIVED.acquire();
        return executor;
    }

    private static Runnable decorate(Runnable task) {
        return () -> task.run();
    }

    /** Gets the JDK's methods that run tasks compiled. */
    static void warmUp() throws Exception {
        warmingUp = true;
        for (int i = 0; i < 20_000; i++) {
            CompletableFuture.supplyAsync(Awaited::stay, Runnable::run)
                .thenApplyAsync(x -> stay(), Runnable::run);
            ForkJoinTask.adapt(Awaited::stay).invoke();
        }
        warmingUp = false;
    }

    static void standStill() throws Exception {
        awaitRunning("w-future", executor("future").submit(Awaited::stay));
        awaitRunning("w-supply", CompletableFuture.supplyAsync(Awaited::stay, executor("supply")));
        awaitRunning("w-run", CompletableFuture.runAsync(Awaited::stay, forkJoinPool("run")));
        awaitRunning("w-stage",
            CompletableFuture.supplyAsync(() -> "", executor("decoy"))
                .thenApplyAsync(x -> stay(), executor("stage")));
        CompletableFuture<String> source = CompletableFuture.supplyAsync(Awaited::stay, executor("source"));
        awaitRunning("w-source",
            CompletableFuture.allOf(CompletableFuture.completedFuture("").thenComposeAsync(
                x -> source.thenApply(String::trim), executor("decoy"))));
        awaitRunning("w-forked", forkJoinPool("forked").submit(Awaited::stay));
        Thread joined = startStaying("joined", Awaited::stay);
        startWaiting("w-joined", joined::join);

        await("w-linked", busy(executor("linked")).submit(Awaited::stay));
        await("w-array", busy(executor("array", new ArrayBlockingQueue<>(4))).submit(Awaited::stay));
        await("w-stealing", CompletableFuture.supplyAsync(Awaited::stay, busy(forkJoinPool("stealing"))));
        ExecutorService decorated = busy(executor("wrapped"));
        await("w-wrapped",
            CompletableFuture.supplyAsync(
                Awaited::stay, task -> decorated.execute(decorate(decorate(task)))));

        Future<?> unsubmitted = new FutureTask<>(Awaited::stay);
        busy(executor("decoy")).execute(() -> Threads.runOrHalt(unsubmitted::get));
        await("w-nobody", unsubmitted);
        await("w-nobody", new CompletableFuture<>());
        await("w-nobody",
            Executors.newScheduledThreadPool(1, named("decoy")).schedule(Awaited::stay, 1, TimeUnit.DAYS));
        holdReadLock();
    }

    static void awaitSpinningTask() throws Exception {
        awaitRunning("w-spinning", CompletableFuture.supplyAsync(Awaited::spin, executor("spinning")));
    }

    /** Of four read holds, "first" has one and "later" has three. */
    private static void holdReadLock() throws Exception {
        ReadWriteLock lock = new ReentrantReadWriteLock();
        startStaying("first", () -> read(lock, 1));
        startStaying("later", () -> read(lock, 2));
        startStaying("later", () -> read(lock, 1));
        startStaying("decoy", () -> {
            lock.readLock().lock();
            lock.readLock().unlock();
            read(new ReentrantReadWriteLock(), 1);
        });
        startWaiting("w-writer", () -> lock.writeLock().lock());
    }

    private static void read(ReadWriteLock lock, int holds) {
        for (int i = 0; i < holds; i++) {
            lock.readLock().lock();
        }
        stay();
    }

    private static String sleepBriefly() {
        Threads.runOrHalt(() -> Thread.sleep(1));
        return "";
    }

    /** Each executor's awaited tasks sleep, and the task that comes right after each of them parks. */
    static void alternate() {
        ExecutorService futures = executor("future");
        ExecutorService suppliers = executor("supply");
        ForkJoinPool forked = forkJoinPool("forked");
        alternate("w-future", futures, () -> futures.submit(Awaited::sleepBriefly));
        alternate(
            "w-supply", suppliers, () -> CompletableFuture.supplyAsync(Awaited::sleepBriefly, suppliers));
        alternate("w-forked", forked, () -> forked.submit(Awaited::sleepBriefly));
    }

    private static void alternate(String name, ExecutorService executor, Callable<Future<?>> submit) {
        Threads.start(name, () -> {
            while (true) {
                Future<?> awaited = submit.call();
                Semaphore done = new Semaphore(0);
                executor.execute(() -> {
                    Threads.parkUntil(System.nanoTime() + Threads.MS);
                    sink = awaited;
                    done.release();
                });
                awaited.get();
                done.acquire();
            }
        });
    }
}
