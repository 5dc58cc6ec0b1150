import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Deadlocks and stuck threads, and waits that only look like them. */
final class Hangs {
    static final class Account {}

    /** Starts a thread of some kind. */
    interface Starter {
        Thread start(String name, Threads.Body body);
    }

    static final List<Object> keptOpen = new ArrayList<>();
    private static Thread interruptible;

    private Hangs() {}

    /** Returns once all the threads have waited at the same time for a while. */
    static void settle(Thread... threads) throws Exception {
        for (int quiet = 0; quiet < 5; quiet++) {
            Thread.sleep(10);
            for (Thread thread : threads) {
                if (thread.getState() == Thread.State.RUNNABLE) {
                    quiet = 0;
                }
            }
        }
    }

    static void meet(CountDownLatch all) throws Exception {
        all.countDown();
        all.await();
    }

    static void transfer(Account from, Account to, CountDownLatch all) throws Exception {
        synchronized (from) {
            meet(all);
            synchronized (to) {
                Threads.sink++;
            }
        }
    }

    static void lockBoth(Lock first, Lock second, CountDownLatch all) throws Exception {
        first.lock();
        meet(all);
        second.lock();
    }

    static void audit(Account account) {
        synchronized (account) {
            Threads.sink++;
        }
    }

    /** Returns one of the two monitors. */
    static Account monitorCycle(Starter starter, String first, String second) throws Exception {
        Account a = new Account();
        Account b = new Account();
        CountDownLatch all = new CountDownLatch(2);
        Thread one = starter.start(first, () -> transfer(a, b, all));
        Thread two = starter.start(second, () -> transfer(b, a, all));
        all.await();
        settle(one, two);
        return a;
    }

    static void lockCycle(Starter starter, String prefix, int count) throws Exception {
        Lock[] locks = new Lock[count];
        for (int i = 0; i < count; i++) {
            locks[i] = new ReentrantLock();
        }
        CountDownLatch all = new CountDownLatch(count);
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            Lock first = locks[i];
            Lock second = locks[(i + 1) % count];
            threads[i] = starter.start(prefix + "-" + (i + 1), () -> lockBoth(first, second, all));
        }
        all.await();
        settle(threads);
    }

    /** The threads named "out-" are meant to be outside the filter. */
    public static void lockCycles() throws Exception {
        Account account = monitorCycle(Threads::start, "h-monitor-1", "out-monitor");
        Account other = monitorCycle(Threads::start, "out-pair-1", "out-pair-2");
        lockCycle(Threads::start, "h-lock", 3);
        lockCycle(Threads::start, "out-unrelated", 2);
        settle(Threads.start("h-behind-1", () -> audit(account)),
            Threads.start("h-behind-2", () -> audit(account)),
            Threads.start("h-outsider", () -> audit(other)));
    }

    static ThreadFactory named(String prefix, List<Thread> made) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, prefix + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            made.add(thread);
            return thread;
        };
    }

    static void awaitUnder(Account account, String other, String how, Thread[] inner, CountDownLatch started)
        throws Exception {
        synchronized (account) {
            FutureTask<Object> task = new FutureTask<>(() -> audit(account), null);
            inner[0] = Threads.start(other, task::run);
            started.countDown();
            awaitOther(how, inner[0], task);
        }
    }

    /** A thread holds a monitor while it waits for another, which wants that monitor. */
    static void holdAndAwait(String name, String other, String how) throws Exception {
        Thread[] inner = new Thread[1];
        CountDownLatch started = new CountDownLatch(1);
        Thread outer = Threads.start(name, () -> awaitUnder(new Account(), other, how, inner, started));
        started.await();
        settle(outer, inner[0]);
    }

    static void awaitOther(String how, Thread thread, FutureTask<Object> task) throws Exception {
        if (how.equals("join")) {
            thread.join();
        } else if (how.equals("timedJoin")) {
            thread.join(3_600_000, 1);
        } else if (how.equals("get")) {
            task.get();
        } else {
            task.get(1, TimeUnit.HOURS);
        }
    }

    public static void taskCycles() throws Exception {
        PoolHangs.ownQueue("h-pool", false);
        holdAndAwait("h-joiner", "out-joined", "join");
        holdAndAwait("h-getter", "out-runner", "get");
    }

    static void lockUntilInterrupted(Lock first, Lock second, CountDownLatch all) throws Exception {
        first.lock();
        try {
            meet(all);
            second.lockInterruptibly();
            second.unlock();
        } catch (InterruptedException e) {
            Threads.sink++;
        } finally {
            first.unlock();
        }
    }

    /** A deadlock that lasts until endCycle. */
    public static void beginCycle() throws Exception {
        Lock a = new ReentrantLock();
        Lock b = new ReentrantLock();
        CountDownLatch all = new CountDownLatch(2);
        interruptible = Threads.start("h-late-1", () -> lockUntilInterrupted(a, b, all));
        Thread other = Threads.start("h-late-2", () -> lockUntilInterrupted(b, a, all));
        all.await();
        settle(interruptible, other);
    }

    public static void endCycle() throws Exception {
        interruptible.interrupt();
        interruptible.join();
    }

    static void retry(Lock held, Lock wanted, CountDownLatch all) throws Exception {
        held.lock();
        meet(all);
        while (!wanted.tryLock(300, TimeUnit.MILLISECONDS)) {
            Threads.sink++;
        }
    }

    static void contendForMonitor(Account account) throws Exception {
        while (true) {
            synchronized (account) {
                Thread.sleep(200);
            }
        }
    }

    static void contendForLock(Lock lock) throws Exception {
        while (true) {
            lock.lock();
            Thread.sleep(200);
            lock.unlock();
        }
    }

    static void contendForPermit(Semaphore permits) throws Exception {
        while (true) {
            permits.acquire();
            Thread.sleep(200);
            permits.release();
        }
    }

    static void takeInTurns(Account first, Account second) {
        while (true) {
            synchronized (first) {
                Threads.compute(1000);
            }
            synchronized (second) {
                Threads.compute(1000);
            }
            LockSupport.parkNanos(Threads.MS);
        }
    }

    static void readForever(Lock lock, CountDownLatch reading) throws Exception {
        lock.lock();
        reading.countDown();
        while (true) {
            Thread.sleep(200);
        }
    }

    /** A writer waits for readers that keep running. */
    static void writeBehind(String name, int readers) throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        CountDownLatch reading = new CountDownLatch(readers);
        for (int i = 0; i < readers; i++) {
            Threads.start("out-reading-" + i, () -> readForever(lock.readLock(), reading));
        }
        reading.await();
        Threads.start(name, () -> lock.writeLock().lock());
    }

    /** Neither deadlocked nor stuck, although most of these threads wait for longer than a test lasts. */
    public static void contention() throws Exception {
        Account account = new Account();
        Lock lock = new ReentrantLock();
        Semaphore permits = new Semaphore(1, true);
        for (int i = 0; i < 50; i++) {
            Threads.start("h-monitors-" + i, () -> contendForMonitor(account));
            Threads.start("h-locks-" + i, () -> contendForLock(lock));
            Threads.start("h-permits-" + i, () -> contendForPermit(permits));
        }
        Account a = new Account();
        Account b = new Account();
        writeBehind("h-behind-one", 1);
        writeBehind("h-behind-two", 2);
        Threads.start("h-turns-1", () -> takeInTurns(a, b));
        Threads.start("h-turns-2", () -> takeInTurns(b, a));
        Lock first = new ReentrantLock();
        Lock second = new ReentrantLock();
        CountDownLatch all = new CountDownLatch(2);
        Threads.start("h-retry-1", () -> retry(first, second, all));
        Threads.start("h-retry-2", () -> retry(second, first, all));
        all.await();
    }

    static Object awaitEither(ExecutorService pool, boolean hasTimeout) throws Exception {
        CompletableFuture<Integer> queued = CompletableFuture.supplyAsync(() -> 1, pool);
        if (!hasTimeout) {
            return CompletableFuture.anyOf(queued, new CompletableFuture<Object>()).join();
        }
        CompletableFuture.class.getMethod("orTimeout", long.class, TimeUnit.class)
            .invoke(queued, 1, TimeUnit.HOURS);
        return queued.thenApply(value -> value).join();
    }

    /** The only worker waits for its own queue, but another future or a timeout can end that wait. */
    static void ownQueueOrOther(String prefix, boolean hasTimeout) throws Exception {
        List<Thread> workers = new ArrayList<>();
        ExecutorService pool = Executors.newFixedThreadPool(1, named(prefix, workers));
        pool.submit(() -> awaitEither(pool, hasTimeout));
        settle(workers.get(0));
        keptOpen.add(pool);
    }

    /** Cycles that a timeout or another worker will end. */
    public static void openCycles() throws Exception {
        PoolHangs.ownQueue("h-roomy", true);
        ownQueueOrOther("h-any", false);
        if (!System.getProperty("java.version").startsWith("1.")) {
            ownQueueOrOther("h-timeout", true);
        }
        holdAndAwait("h-timed-joiner", "out-timed-joined", "timedJoin");
        holdAndAwait("h-timed-getter", "out-timed-runner", "timedGet");
    }

    static void query(Socket socket) throws Exception {
        socket.getOutputStream().write(1);
        Threads.sink += socket.getInputStream().read();
    }

    static void queryUnder(Account account, Socket socket) throws Exception {
        synchronized (account) {
            query(socket);
        }
    }

    /** Returns the port of a server that never answers. */
    public static int stuck() throws Exception {
        ServerSocket server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
        keptOpen.add(server);
        ExecutorService readers = Executors.newFixedThreadPool(3, named("h-reader", new ArrayList<>()));
        for (int i = 1; i <= 3; i++) {
            Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
            readers.execute(() -> Threads.runOrHalt(() -> query(socket)));
        }
        Account account = new Account();
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        Thread holder = Threads.start("out-holder", () -> queryUnder(account, socket));
        while (!isIn(holder, "query")) {
            Thread.sleep(1);
        }
        settle(Threads.start("h-blocked-1", () -> audit(account)),
            Threads.start("h-blocked-2", () -> audit(account)),
            Threads.start("h-lost", () -> new CompletableFuture<Object>().get()));
        listenInUsedPool(new Socket(server.getInetAddress(), server.getLocalPort()));
        return server.getLocalPort();
    }

    /** A healthy service on a quiet connection, in a pool that has finished another task. */
    static void listenInUsedPool(Socket socket) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1, named("h-feed", new ArrayList<>()));
        pool.submit(() -> {}).get();
        pool.submit(() -> {
            while (!socket.isClosed()) {
                Threads.sink += socket.getInputStream().read();
            }
            return null;
        });
    }

    /** A worker of no executor. It is idle for a second, and then its job never ends. */
    public static void stuckAfterIdle() throws Exception {
        BlockingQueue<Runnable> jobs = new LinkedBlockingQueue<>();
        Threads.start("h-worker", () -> {
            while (true) {
                jobs.take().run();
            }
        });
        Thread.sleep(1000);
        jobs.add(() -> new CompletableFuture<Object>().join());
    }

    static boolean isIn(Thread thread, String method) {
        for (StackTraceElement frame : thread.getStackTrace()) {
            if (frame.getMethodName().equals(method)) {
                return true;
            }
        }
        return false;
    }
}
