import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Waits that end in the same frames as those of {@link IdleLoops}, but hold up some work. */
final class RealWaits {
    private static final long HOUR_MS = 3_600_000;
    private static volatile boolean running = true;

    private final BlockingQueue<Object> requests = new LinkedBlockingQueue<>();
    private final BlockingQueue<Object> replies = new LinkedBlockingQueue<>();
    private final Object lock = new Object();
    private volatile boolean ready;

    private RealWaits() {}

    /** A pool of connections that has none to give. */
    private static final class DbPool {
        private final BlockingQueue<Object> free = new LinkedBlockingQueue<>();

        Object take() throws InterruptedException {
            return free.take();
        }
    }

    static void start() throws Exception {
        task("take", () -> new RealWaits().replies.take());
        task("poll", () -> new RealWaits().replies.poll(1, TimeUnit.HOURS));
        task("sleep", () -> Thread.sleep(HOUR_MS));
        task("pause", RealWaits::pause);
        task("latch", () -> new CountDownLatch(1).await());
        task("guard", () -> new RealWaits().reserve());
        task("polling", () -> new RealWaits().export());
        task("retry", () -> new RealWaits().deliver());
        task("poll-again", () -> new RealWaits().process());
        task("gather", () -> new RealWaits().gather(3));
        task("paced", () -> pace(3));

        loop("slow-call", RealWaits::slowCalls);
        loop("slow-wait", RealWaits::slowWaits);
        loop("slow-step", RealWaits::slowSteps);
        loop("after-take", () -> new RealWaits().sleepAfterTake());
        loop("after-poll", () -> new RealWaits().sleepAfterPoll());
        loop("reply", () -> new RealWaits().callAndWait());
        loop("borrow", () -> new RealWaits().borrowAndReturn());
        loop("pool", () -> query(new DbPool()));
        loop("locked-sleep", () -> new RealWaits().sleepWithLock());
        loop("producer", () -> new RealWaits().produce(new ArrayDeque<>()));
        loop("slot", RealWaits::publish);
        loop("renamed", RealWaits::renamedForEachTask);
        loop("put", RealWaits::overfill);
        loop("permit", () -> limited(new Semaphore(0)));
        loop("future", RealWaits::futures);
        loop("batch", RealWaits::batches);
        loop("peer", () -> askPeer(Shapes.opened()));
        loop("download", () -> download(Shapes.opened().getInputStream()));
        loop("call", () -> new RealWaits().callForEver());
        loop("frame", () -> frames(new DataInputStream(Shapes.accepted("\1").getInputStream())));
        loop("header", () -> serve(Shapes.accepted("GET\n")));
        loop("body", () -> serve(Shapes.accepted("PUT\nheader\n")));
    }

    /** One wait that ends a task, in each kind of pool, and on a thread of its own. */
    private static void task(String name, Threads.Body wait) throws InterruptedException {
        Shapes.onThread("stuck-thread-" + name, wait);
        Shapes.inExecutor("stuck-task-" + name, wait);
        Shapes.inQueueWorker("stuck-queued-" + name, wait);
        Shapes.onThread("stuck-any-name-" + name, () -> new IdleLoops().grind(() -> Threads.runOrHalt(wait)));
        Shapes.inMonitorWorker("stuck-handed-" + name, wait);
    }

    /** A loop that never ends, and whose wait is part of its work. */
    private static void loop(String name, Threads.Body loop) {
        Shapes.onThread("stuck-loop-" + name, loop);
    }

    private static void pause() throws InterruptedException {
        Thread.sleep(HOUR_MS);
    }

    private void reserve() throws InterruptedException {
        synchronized (lock) {
            while (!ready) {
                lock.wait();
            }
        }
    }

    private void export() throws InterruptedException {
        while (replies.isEmpty()) {
            Thread.sleep(HOUR_MS);
        }
    }

    private void deliver() throws InterruptedException {
        while (true) {
            if (replies.remove(lock)) {
                return;
            }
            Threads.compute(1);
            Thread.sleep(HOUR_MS);
        }
    }

    private void process() throws InterruptedException {
        while (replies.poll(1, TimeUnit.HOURS) == null) {
            Threads.compute(1);
        }
    }

    private Object call(String request) throws InterruptedException {
        return request + replies.take();
    }

    private void callForEver() throws InterruptedException {
        while (running) {
            requests.add(call("price"));
        }
    }

    private static void readFrame(DataInputStream in) throws Exception {
        in.readFully(new byte[in.readByte()]);
    }

    private static void frames(DataInputStream in) throws Exception {
        while (running) {
            readFrame(in);
        }
    }

    private void gather(int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            requests.add(replies.take());
        }
    }

    private static void pace(int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            Threads.compute(1);
            Thread.sleep(HOUR_MS);
        }
    }

    private static void fetchPrice() throws InterruptedException {
        pause();
    }

    private static void slowCalls() throws InterruptedException {
        while (true) {
            fetchPrice();
        }
    }

    private static void waitForDatabase() throws InterruptedException {
        Thread.sleep(HOUR_MS);
    }

    private static void slowWaits() throws InterruptedException {
        while (true) {
            waitForDatabase();
        }
    }

    private static void doWork() throws InterruptedException {
        pause();
    }

    private static void slowSteps() throws InterruptedException {
        while (true) {
            doWork();
        }
    }

    private void sleepAfterTake() throws InterruptedException {
        requests.add(lock);
        while (true) {
            requests.take();
            Thread.sleep(HOUR_MS);
        }
    }

    private void sleepAfterPoll() throws InterruptedException {
        requests.add(lock);
        while (running) {
            Object request = requests.poll(1, TimeUnit.HOURS);
            if (request == null) {
                continue;
            }
            pause();
        }
    }

    private void callAndWait() throws InterruptedException {
        while (true) {
            requests.put(lock);
            replies.take();
        }
    }

    private void borrowAndReturn() throws InterruptedException {
        while (true) {
            Object connection = replies.take();
            Threads.compute(1);
            replies.put(connection);
        }
    }

    private static void query(DbPool pool) throws InterruptedException {
        while (true) {
            pool.take();
        }
    }

    private void sleepWithLock() throws InterruptedException {
        while (true) {
            synchronized (lock) {
                Thread.sleep(HOUR_MS);
            }
        }
    }

    private void produce(Queue<Object> buffer) throws InterruptedException {
        while (true) {
            synchronized (lock) {
                while (buffer.size() == 1) {
                    lock.wait();
                }
                buffer.add(lock);
            }
        }
    }

    private static void next() {
        LockSupport.parkNanos(HOUR_MS * Threads.MS);
    }

    private static void publish() {
        while (true) {
            next();
        }
    }

    private static void renamedForEachTask() throws InterruptedException {
        while (true) {
            Thread.currentThread().setName("stuck-loop-task");
            Thread.sleep(HOUR_MS);
        }
    }

    private static void overfill() throws InterruptedException {
        BlockingQueue<Object> queue = new ArrayBlockingQueue<>(1);
        while (true) {
            queue.put(queue);
        }
    }

    private static void limited(Semaphore permits) throws InterruptedException {
        while (true) {
            permits.acquire();
            Threads.compute(1);
        }
    }

    private static void futures() throws Exception {
        while (true) {
            new CompletableFuture<>().get();
        }
    }

    private static void batches() throws InterruptedException {
        while (true) {
            new CountDownLatch(1).await();
        }
    }

    private static int readMessage(Socket peer) throws Exception {
        return peer.getInputStream().read();
    }

    private static void askPeer(Socket peer) throws Exception {
        while (true) {
            peer.getOutputStream().write(1);
            readMessage(peer);
        }
    }

    private static void download(InputStream in) throws Exception {
        while (in.read() >= 0) {
            Threads.compute(1);
        }
    }

    private static void store(BufferedReader in) throws Exception {
        while (in.read() >= 0) {
            Threads.compute(1);
        }
    }

    private static void serve(Socket client) throws Exception {
        BufferedReader in =
            new BufferedReader(new InputStreamReader(client.getInputStream(), StandardCharsets.UTF_8));
        while (in.readLine() != null) {
            in.readLine();
            store(in);
        }
    }
}
