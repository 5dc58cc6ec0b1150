import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Threads named "w-..." that wait for locks, and the threads that hold them. */
final class Locks {
    private static final class Inventory {}

    private static final class Prices {}

    /** Runs its argument under a lock. */
    private interface Guard {
        void run(Threads.Body body) throws Exception;
    }

    private Locks() {}

    private static Guard guardOf(Object monitor) {
        return body -> {synchronized (monitor){body.run();
    }
};
}

private static Guard guardOf(Lock lock) {
    return body -> {
        lock.lock();
        try {
            body.run();
        } finally {
            lock.unlock();
        }
    };
}

private static void holdForEver(String owner, Guard guard, Threads.Body stay) throws InterruptedException {
    CountDownLatch held = new CountDownLatch(1);
    Threads.start(owner, () -> guard.run(() -> {
        held.countDown();
        stay.run();
    }));
    held.await();
}

private static void waitForEver(String name, Guard guard) {
    Threads.awaitBlocked(Threads.start(name, () -> guard.run(() -> {})));
}

private static void contend(String waiter, String owner, Guard guard, Threads.Body stay) throws Exception {
    holdForEver(owner, guard, stay);
    waitForEver(waiter, guard);
}

private static void nap() throws InterruptedException {
    Thread.sleep(Long.MAX_VALUE);
}

/** Each kind of lock, with an owner that is blocked. */
static void standStill() throws Exception {
    contend("w-thin", "thin-1", guardOf(new Inventory()), Locks::nap);
    // A wait inflates the monitor, and so changes how the JVM records its owner.
    Object prices = new Prices();
    holdForEver("fat-1",
        body
        -> guardOf(prices).run(() -> {
            prices.wait(1);
            body.run();
        }),
        Locks::nap);
    waitForEver("w-fat", guardOf(prices));
    contend("w-class", "class-1", guardOf(Inventory.class), Locks::nap);
    contend("w-reentrant", "reentrant-1", guardOf(new ReentrantLock()), Locks::nap);
    ReadWriteLock both = new ReentrantReadWriteLock();
    holdForEver("writer-1", guardOf(both.writeLock()), Locks::nap);
    waitForEver("w-reader", guardOf(both.readLock()));
    Lock leaked = new ReentrantLock();
    Threads.start("leaker", leaked::lock).join();
    waitForEver("w-leaked", guardOf(leaked));
    Threads.awaitBlocked(Threads.start("w-semaphore", new Semaphore(0)::acquire));
}

private static void compute() {
    while (true) {
        Threads.compute(50_000);
    }
}

static void holdWhileRunning(String owner) throws Exception {
    contend("w-thin", owner, guardOf(new Inventory()), Locks::compute);
}

private static void inside() throws InterruptedException {
    Thread.sleep(1);
}

private static void outside() throws InterruptedException {
    Thread.sleep(1);
}

/** Threads that alternately hold a monitor or a ReentrantLock, and sleep in the same way without the lock. */
static void alternate(int count) {
    for (Guard guard : new Guard[] {guardOf(new Inventory()), guardOf(new ReentrantLock())}) {
        for (int i = 0; i < count; i++) {
            Threads.start("w-alternate-" + i, () -> {
                while (true) {
                    guard.run(Locks::inside);
                    outside();
                }
            });
        }
    }
}
}
