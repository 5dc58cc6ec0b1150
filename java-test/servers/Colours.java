import java.io.IOException;
import java.io.InputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import javax.sql.DataSource;

/**
 * Jobs whose stacks show which labels are right. A job is red or blue, and runs under the method of that
 * name. Each colour has its own locks, connection pool and server, but the same threads, named "c-...", do
 * both. So a red stack may never have a blue peer, owner, endpoint, trace id or MDC value.
 */
final class Colours {
    private static final int FIRST_KIND = 7; // after those of TimedRequests
    private static final ExecutorService FUTURES =
        Executors.newFixedThreadPool(2, Awaited.named("c-futures"));
    private static final Executor SUPPLIERS = Executors.newFixedThreadPool(2, Awaited.named("c-suppliers"));
    private static final ForkJoinPool FORKED = Awaited.forkJoinPool("c-forked");
    private static final Colour[] COLOURS = new Colour[2];

    static volatile byte[] garbage;

    private static final class Colour {
        final String name;
        final DataSource pool;
        final ServerSocket server = Peers.listen(Loopback.ADDRESS, 100);
        final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
        final Lock lock = new ReentrantLock();
        final ReadWriteLock readWrite = new ReentrantReadWriteLock();

        Colour(String name, DataSource pool) throws IOException {
            this.name = name;
            this.pool = pool;
        }
    }

    private Colours() {}

    /** Each colour's pool is "hikari" or "dbcp". Answers with the ports of the two servers. */
    static String start(String redPool, String bluePool) throws IOException {
        COLOURS[0] = new Colour("red", redPool.equals("dbcp") ? Borrowers.dbcp() : Borrowers.hikari());
        COLOURS[1] = new Colour("blue", bluePool.equals("dbcp") ? Borrowers.dbcp() : Borrowers.hikari());
        for (Colour colour : COLOURS) {
            Threads.start("c-acceptor", () -> {
                while (true) {
                    Socket socket = colour.server.accept();
                    Threads.start("c-server", () -> inColour(colour, () -> serve(socket)));
                }
            });
        }
        repeatOn("c-jobs", 16, () -> Traffic.admit(Colours::doJob));
        return COLOURS[0].server.getLocalPort() + " " + COLOURS[1].server.getLocalPort();
    }

    /** Each job gets a new thread from {@link Peers#starter}. */
    static void addThreadPerJob(int count) {
        for (int i = 0; i < count; i++) {
            Threads.start("spawner", () -> {
                while (true) {
                    Traffic.admit(() -> Peers.starter.apply("c-fresh", Colours::doJob).join());
                }
            });
        }
    }

    /** Jobs that sleep for so long that their threads turn cold. They have no MDC, and do not pause. */
    static void addSleepers(int count) {
        repeatOn("c-sleepers", count, () -> {
            int number = nextNumber();
            Tracing.begin(number, colourOf(number).name + " job", null);
            inColour(colourOf(number), () -> Threads.parkUntil(Threads.inAbout(6000 * Threads.MS)));
            Tracing.end();
        });
    }

    private static void repeatOn(String pool, int threads, Threads.Body task) {
        Executor executor = Executors.newFixedThreadPool(threads, Awaited.named(pool));
        for (int i = 0; i < threads + 2; i++) {
            repeat(executor, task);
        }
    }

    private static void repeat(Executor executor, Threads.Body task) {
        executor.execute(() -> {
            Threads.runOrHalt(task);
            repeat(executor, task);
        });
    }

    private static boolean oneIn(int count) {
        return ThreadLocalRandom.current().nextInt(count) == 0;
    }

    private static int nextNumber() {
        return Traffic.nextNumber(FIRST_KIND + (oneIn(2) ? 0 : 1));
    }

    private static Colour colourOf(int number) {
        return COLOURS[number % 10 - FIRST_KIND];
    }

    private static void doJob() {
        int number = nextNumber();
        withLabels(number, () -> begin(number));
    }

    private static void withLabels(int number, Threads.Body body) {
        Threads.runOrHalt(() -> {
            Colour colour = colourOf(number);
            Tracing.begin(number, colour.name + " job", null);
            Mdc.put("request", Integer.toString(number));
            Mdc.put("kind", colour.name);
            inColour(colour, body);
            Mdc.remove("kind");
            Mdc.remove("request");
            Tracing.end();
        });
    }

    private static void inColour(Colour colour, Threads.Body body) throws Exception {
        if (colour == COLOURS[0]) {
            red(body);
        } else {
            blue(body);
        }
    }

    static void red(Threads.Body body) throws Exception {
        body.run();
    }

    static void blue(Threads.Body body) throws Exception {
        body.run();
    }

    /** All jobs take their locks in one order, so there is no deadlock. */
    private static void begin(int number) throws Exception {
        Colour colour = colourOf(number);
        Threads.Body work = () -> withConnection(colour, () -> delegate(number));
        if (oneIn(8)) {
            underMonitor(colour, oneIn(2) ? work : () -> underLock(colour, work));
        } else if (oneIn(8)) {
            underLock(colour, work);
        } else if (oneIn(3)) {
            underReadWriteLock(oneIn(4) ? colour.readWrite.writeLock() : colour.readWrite.readLock(), work);
        } else {
            work.run();
        }
    }

    private static void underMonitor(Colour colour, Threads.Body body) throws Exception {
        synchronized (colour) {
            body.run();
        }
    }

    private static void underLock(Colour colour, Threads.Body body) throws Exception {
        colour.lock.lock();
        body.run();
        colour.lock.unlock();
    }

    private static void underReadWriteLock(Lock lock, Threads.Body body) throws Exception {
        lock.lock();
        body.run();
        lock.unlock();
    }

    private static void withConnection(Colour colour, Threads.Body body) throws Exception {
        try (Connection connection = colour.pool.getConnection()) {
            body.run();
            connection.commit();
        }
    }

    private static void delegate(int number) throws Exception {
        Runnable task = () -> withLabels(number, () -> finish(colourOf(number)));
        if (oneIn(4)) {
            awaitFuture(task);
        } else if (oneIn(3)) {
            awaitSupplier(task);
        } else if (oneIn(6)) {
            awaitForked(task);
        } else if (oneIn(6)) {
            awaitThread(task);
        } else {
            finish(colourOf(number));
        }
    }

    private static void awaitFuture(Runnable task) throws Exception {
        FUTURES.submit(task).get();
    }

    private static void awaitSupplier(Runnable task) {
        CompletableFuture.runAsync(task, SUPPLIERS).join();
    }

    private static void awaitForked(Runnable task) throws Exception {
        FORKED.submit(task).get();
    }

    private static void awaitThread(Runnable task) throws Exception {
        Threads.start("c-joined", task::run).join();
    }

    private static void finish(Colour colour) throws IOException {
        garbage = new byte[20_000];
        Threads.compute(20_000);
        if (oneIn(2)) {
            call(colour);
        } else {
            Threads.parkUntil(Threads.inAbout(10 * Threads.MS));
        }
    }

    /** Some connections are closed, so that the colours take turns at their descriptors. */
    private static void call(Colour colour) throws IOException {
        Socket socket = colour.sockets.poll();
        if (socket == null) {
            socket = new Socket(Loopback.ADDRESS, colour.server.getLocalPort());
        }
        socket.getOutputStream().write(0);
        socket.getInputStream().read();
        if (oneIn(3)) {
            socket.close();
        } else {
            colour.sockets.add(socket);
        }
    }

    /** Ends the servers' threads. The traffic must be paused. */
    static void closeSockets() throws IOException {
        for (Colour colour : COLOURS) {
            while (!colour.sockets.isEmpty()) {
                colour.sockets.remove().close();
            }
        }
    }

    private static void serve(Socket socket) throws IOException {
        try (InputStream in = socket.getInputStream()) {
            while (in.read() >= 0) {
                Threads.parkUntil(Threads.inAbout(10 * Threads.MS));
                socket.getOutputStream().write(0);
            }
        }
    }
}
