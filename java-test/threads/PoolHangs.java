import java.util.ArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** Pools whose workers wait for a task in their own queue. */
final class PoolHangs {
    private PoolHangs() {}

    static void awaitSubtask(Executor pool, CountDownLatch all) throws Exception {
        Hangs.meet(all);
        FutureTask<Object> task = new FutureTask<>(() -> 1);
        pool.execute(task);
        task.get();
    }

    static void doze(CountDownLatch all) throws Exception {
        Hangs.meet(all);
        Thread.sleep(Long.MAX_VALUE);
    }

    /** So many workers wait for their own queue. If the pool is to have a way out, one sleeps instead. */
    static void awaitOwnQueue(Executor pool, int size, boolean hasWayOut) throws Exception {
        CountDownLatch all = new CountDownLatch(size);
        Thread[] workers = new Thread[size];
        for (int i = 0; i < size; i++) {
            int index = i;
            Threads.Body body = hasWayOut && i == size - 1 ? () -> doze(all) : () -> awaitSubtask(pool, all);
            pool.execute(() -> {
                workers[index] = Thread.currentThread();
                Threads.runOrHalt(body);
            });
            while (all.getCount() == size - i) {
                Thread.sleep(1);
            }
        }
        Hangs.settle(workers);
        Hangs.keptOpen.add(pool);
    }

    static void ownQueue(String prefix, boolean hasWayOut) throws Exception {
        awaitOwnQueue(Executors.newFixedThreadPool(3, Hangs.named(prefix, new ArrayList<>())), 3, hasWayOut);
    }

    static ForkJoinPool forkJoinPool(String prefix) {
        AtomicInteger count = new AtomicInteger();
        return new ForkJoinPool(3, pool -> {
            ForkJoinWorkerThread worker = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
            worker.setName(prefix + "-" + count.incrementAndGet());
            return worker;
        }, null, false);
    }

    /** A FutureTask does not tell the pool that its worker blocks, so no spare one starts. */
    public static void forkJoinCycles() throws Exception {
        awaitOwnQueue(forkJoinPool("h-forked"), 3, false);
        awaitOwnQueue(forkJoinPool("h-roomy-forked"), 3, true);
    }
}
