import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Code that is idle in one thread and a real wait in another, with the same methods and lines. */
final class LookAlikes {
    private static final Row END = new Row();
    private static volatile boolean running = true;

    private final BlockingQueue<Row> rows = new LinkedBlockingQueue<>();
    private final BlockingQueue<Row> replies = new LinkedBlockingQueue<>();
    private final BlockingQueue<Runnable> mail = new LinkedBlockingQueue<>();
    private final Queue<Row> guarded = new ArrayDeque<>();
    private boolean done;

    private static final class Row {
        int type;
        boolean last;
    }

    private LookAlikes() {}

    static void startIdle() {
        pair("idle-first-take", false);
        Shapes.onPlatformThread("idle-poison-pill", () -> new LookAlikes().consume());
        Shapes.inOwnExecutor("idle-own-executor", () -> new LookAlikes().consume());
        Shapes.inUsedExecutor("idle-worker", () -> new LookAlikes().work());
        Shapes.onPlatformThread("idle-follower", () -> new LookAlikes().runWorker());
        Shapes.onThread("idle-only-mail", () -> new LookAlikes().onlyMailLoop());
    }

    static void startStuck() throws InterruptedException {
        pair("stuck-second-take", true);
        Shapes.inUsedExecutor("stuck-marker", () -> new LookAlikes().consume());
        Shapes.inQueueWorker("stuck-marker-queued", () -> new LookAlikes().consume());
        Shapes.inUsedExecutor("stuck-marker-field", () -> new LookAlikes().untilLast());
        Shapes.inUsedExecutor("stuck-marker-flag", () -> new LookAlikes().untilDone());
        Shapes.inUsedExecutor("stuck-marker-switch", () -> new LookAlikes().byType());
        Shapes.inUsedExecutor("stuck-marker-monitor", () -> new LookAlikes().fromMonitor());
        Shapes.inOwnExecutor("stuck-own-queue", LookAlikes::fromOwnQueue);
        Shapes.onThread("stuck-back-pressure", () -> new LookAlikes().emitLoop());
    }

    private static void pair(String name, boolean hasRequest) {
        LookAlikes worker = new LookAlikes();
        if (hasRequest) {
            worker.rows.add(END);
        }
        Shapes.onThread(name, worker::twoTakes);
    }

    private static void use(Object... objects) {
        Threads.compute(objects.length);
    }

    private void twoTakes() throws InterruptedException {
        while (running) {
            use(rows.take(), replies.take());
        }
    }

    private void consume() throws InterruptedException {
        for (Row row; (row = rows.take()) != END;) {
            use(row);
        }
    }

    private void work() throws InterruptedException {
        for (Runnable job; (job = mail.take()) != Thread.currentThread();) {
            job.run();
        }
    }

    private void untilLast() throws InterruptedException {
        while (true) {
            Row row = rows.take();
            if (row.last) {
                use(row, rows, replies);
                return;
            }
            use(row);
        }
    }

    private void untilDone() throws InterruptedException {
        while (!done) {
            Row row = rows.take();
            if (row == END) {
                done = true;
            }
            use(row);
        }
    }

    private void byType() throws InterruptedException {
        while (true) {
            Row row = rows.take();
            switch (row.type) {
                case 0:
                    return;
                default:
                    use(row);
            }
        }
    }

    private synchronized void fromMonitor() throws InterruptedException {
        while (true) {
            while (guarded.isEmpty()) {
                wait();
            }
            Row row = guarded.remove();
            if (row.last) {
                break;
            }
            use(row);
        }
    }

    private static void fromOwnQueue() throws InterruptedException {
        BlockingQueue<Row> results = new LinkedBlockingQueue<>();
        for (Row row; (row = results.take()) != END;) {
            use(row);
        }
    }

    private boolean waitAsFollower() throws InterruptedException {
        while (!done) {
            wait();
        }
        return running;
    }

    private void runWorker() throws InterruptedException {
        while (true) {
            synchronized (this) {
                if (!waitAsFollower()) {
                    return;
                }
            }
            use(rows.take());
        }
    }

    private boolean mayEmit() {
        return done;
    }

    private void processMail() throws InterruptedException {
        while (!mayEmit()) {
            mail.take().run();
        }
    }

    private void emitLoop() throws InterruptedException {
        while (running) {
            processMail();
            use(END);
        }
    }

    private void onlyMailLoop() throws InterruptedException {
        while (running) {
            processMail();
        }
    }
}
