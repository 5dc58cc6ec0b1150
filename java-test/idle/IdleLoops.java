import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ref.ReferenceQueue;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.Selector;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/** Loops that wait for work, and that no rule knows. {@link RealWaits} has the waits that look like them. */
final class IdleLoops {
    private static final long HOUR_MS = 3_600_000;
    private static final Runnable POISON = () -> {};
    private static volatile boolean running = true;

    private final BlockingQueue<Runnable> jobs = new LinkedBlockingQueue<>();
    private final Queue<Runnable> guarded = new ArrayDeque<>();
    private final Semaphore signal = new Semaphore(0);

    private long intervalMs = HOUR_MS;

    /** A queue that is not the JDK's. */
    private static final class Mailbox {
        private final Queue<Runnable> letters = new ArrayDeque<>();

        synchronized Runnable take() throws InterruptedException {
            while (letters.isEmpty()) {
                wait();
            }
            return letters.remove();
        }

        boolean deliver() throws InterruptedException {
            while (letters.isEmpty()) {
                take().run();
            }
            return running;
        }

        void runLoop() throws InterruptedException {
            while (running) {
                deliver();
            }
        }
    }

    /** The thread that a client of a broker has for each connection. */
    private static final class Receiver implements Runnable {
        private final DataInputStream in;

        Receiver(Socket broker) throws IOException {
            in = new DataInputStream(broker.getInputStream());
        }

        @Override
        public void run() {
            try {
                while (running) {
                    Threads.compute(in.readInt());
                }
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private void roundRobin() throws InterruptedException {
        while (running) {
            Runnable job = jobs.take();
            job.run();
            if (job.equals(POISON)) {
                Threads.compute(1);
            } else {
                jobs.put(job);
            }
        }
    }

    private synchronized Runnable pluck() throws InterruptedException {
        while (guarded.isEmpty()) {
            wait();
        }
        return guarded.remove();
    }

    private static void chew(Runnable job) {
        job.run();
    }

    /** A worker whose methods' names say nothing. first is a task that is there at the start, or null. */
    void grind(Runnable first) throws InterruptedException {
        if (first != null) {
            guarded.add(first);
        }
        while (running) {
            chew(pluck());
        }
    }

    private void countedQueue() throws InterruptedException {
        while (running) {
            signal.acquire();
            guarded.poll().run();
        }
    }

    private void allocator() throws InterruptedException {
        while (running) {
            signal.tryAcquire(1, TimeUnit.HOURS);
            Threads.compute(1);
        }
    }

    private synchronized void waitUntilNextExecution() throws InterruptedException {
        wait(HOUR_MS);
    }

    private void scheduler() throws InterruptedException {
        while (running) {
            waitUntilNextExecution();
            Threads.compute(1);
        }
    }

    private static void nextTick(AtomicReference<Object> stopRequest) throws InterruptedException {
        while (stopRequest.get() == null) {
            pause();
            Threads.compute(1);
        }
    }

    private void updateClock() throws InterruptedException {
        while (running && 0 < intervalMs) {
            Threads.compute(1);
            Thread.sleep(intervalMs);
        }
    }

    static void start() throws Exception {
        both("take", () -> new IdleLoops().takeAndRun());
        both("poll", () -> new IdleLoops().mailer());
        both("helper", () -> new IdleLoops().worker());
        both("primed", () -> new IdleLoops().consume());
        both("wait", () -> new IdleLoops().guardedWorker());
        both("park", IdleLoops::parker);
        both("hand-over", () -> new IdleLoops().handOver());
        both("mailbox", () -> new Mailbox().runLoop());
        both("clock", () -> new IdleLoops().updateClock());
        both("sleep", IdleLoops::janitor);
        both("sleep-helper", IdleLoops::heartbeat);
        both("latch", IdleLoops::reporter);
        both("semaphore", () -> new IdleLoops().flusher());
        both("wake-up", () -> new IdleLoops().allocator());
        both("schedule", () -> new IdleLoops().scheduler());
        both("requeue", () -> new IdleLoops().roundRobin());
        both("any-name", () -> new IdleLoops().grind(null));
        both("counted-queue", () -> new IdleLoops().countedQueue());
        both("select", IdleLoops::reactor);
        both("reference", IdleLoops::cleaner);
        both("switch", () -> new IdleLoops().stateMachine(2));
        both("accept", () -> acceptor(Shapes.listen()));
        both("next-line", () -> serve(Shapes.accepted("")));
        both("second-line", () -> serve(Shapes.accepted("GET\nbody\n")));
        both("next-frame", () -> session(Shapes.accepted("")));
        both("subscriber", () -> subscribe(Shapes.opened()));
        Shapes.onPlainThread("idle-receiver", new Receiver(Shapes.opened()));
        // In a task or on a virtual thread, this loop could as well be a request that polls.
        Shapes.onPlatformThread("idle-ticker", () -> nextTick(new AtomicReference<>()));
        Shapes.onThread("idle-keep-alive", () -> awaitShutdown(new CountDownLatch(1)));
    }

    private static void both(String name, Threads.Body loop) {
        Shapes.onThread("idle-" + name, loop);
        Shapes.inExecutor("idle-task-" + name, loop);
    }

    private void takeAndRun() throws InterruptedException {
        while (true) {
            jobs.take().run();
        }
    }

    private static int maxWriteDelay() {
        return 1;
    }

    private void mailer() throws InterruptedException {
        while (!Thread.currentThread().isInterrupted()) {
            Threads.compute(maxWriteDelay());
            Runnable job = jobs.poll();
            if (job == null) {
                job = jobs.poll(HOUR_MS, TimeUnit.MILLISECONDS);
            }
            if (job != null) {
                job.run();
            }
        }
    }

    private Runnable nextJob() {
        while (true) {
            try {
                return jobs.take();
            } catch (InterruptedException e) {
                continue;
            }
        }
    }

    private void worker() {
        while (running) {
            nextJob().run();
        }
    }

    private void consume() throws InterruptedException {
        Runnable job = jobs.take();
        while (job != POISON) {
            job.run();
            job = jobs.take();
        }
    }

    private void guardedWorker() throws InterruptedException {
        while (running) {
            Runnable job;
            synchronized (guarded) {
                while (guarded.isEmpty()) {
                    guarded.wait();
                }
                job = guarded.remove();
            }
            job.run();
        }
    }

    private static void parker() {
        Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
        while (running) {
            Runnable job = queue.poll();
            if (job != null) {
                job.run();
            } else {
                LockSupport.parkNanos(HOUR_MS * Threads.MS);
            }
        }
    }

    private Runnable getTask() {
        return POISON;
    }

    private void handOver() {
        while (running) {
            Runnable task = getTask();
            if (task == POISON) {
                LockSupport.park();
            } else {
                task.run();
            }
        }
    }

    private static void janitor() throws InterruptedException {
        while (running) {
            Threads.compute(1);
            Thread.sleep(HOUR_MS);
        }
    }

    private static void sleepQuietly() {
        Threads.runOrHalt(() -> TimeUnit.HOURS.sleep(1));
    }

    private static void pause() throws InterruptedException {
        TimeUnit.HOURS.sleep(1);
    }

    private static void heartbeat() throws InterruptedException {
        while (true) {
            pause();
            sleepQuietly();
        }
    }

    private static void reporter() throws InterruptedException {
        CountDownLatch stop = new CountDownLatch(1);
        while (!stop.await(1, TimeUnit.HOURS)) {
            Threads.compute(1);
        }
    }

    private void waitForWork() throws InterruptedException {
        signal.acquire();
    }

    private void flusher() throws InterruptedException {
        while (running) {
            waitForWork();
            Threads.compute(1);
        }
    }

    private static void reactor() throws Exception {
        try (Selector selector = Selector.open()) {
            while (selector.isOpen()) {
                selector.select();
                selector.selectedKeys().clear();
            }
        }
    }

    private static void cleaner() throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        while (running) {
            queue.remove().clear();
        }
    }

    private void stateMachine(int state) throws InterruptedException {
        while (running) {
            switch (state) {
                case 1:
                    jobs.take().run();
                    break;
                case 2:
                    jobs.take().run();
                    state = 1;
                    break;
                default:
                    state = 0;
            }
        }
    }

    private static void acceptor(ServerSocket server) throws Exception {
        while (running) {
            server.accept().close();
        }
    }

    private static void serve(Socket client) throws Exception {
        BufferedReader in =
            new BufferedReader(new InputStreamReader(client.getInputStream(), StandardCharsets.UTF_8));
        for (String line; (line = in.readLine()) != null;) {
            client.getOutputStream().write(line.length() + in.readLine().length());
        }
    }

    private static void process(DataInputStream in) throws Exception {
        Threads.compute(in.readInt());
    }

    private static void session(Socket client) throws Exception {
        DataInputStream in = new DataInputStream(client.getInputStream());
        while (running) {
            process(in);
        }
    }

    private static int readMessage(Socket broker) throws Exception {
        return broker.getInputStream().read();
    }

    private static void subscribe(Socket broker) throws Exception {
        while (running) {
            Threads.compute(readMessage(broker));
        }
    }

    private static void awaitShutdown(CountDownLatch stopped) throws InterruptedException {
        stopped.await();
    }
}
