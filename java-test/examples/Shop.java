import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * The demo: a server with a pool that has threads to spare, one that cannot keep up, an idle one, and a
 * scheduled task that holds a lock for too long. Prints where the pools' busy time really went.
 */
public final class Shop {
    private enum Step {
        loadOrder,
        reserveStock,
        renderReceipt,
        buildReport;

        private final LongAdder spentNs = new LongAdder();

        void time(Threads.Body body) {
            long start = System.nanoTime();
            Threads.runOrHalt(body);
            spentNs.add(System.nanoTime() - start);
        }
    }

    private static final class Inventory { private int reserved; }

    private final Inventory inventory = new Inventory();
    private final ServerSocket database = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ThreadLocal<Socket> connection = new ThreadLocal<>();

    private Shop() throws IOException {}

    public static void main(String[] args) throws Exception {
        new Shop().trade(5_000 * Threads.MS);
        long totalNs = 0;
        for (Step step : Step.values()) {
            totalNs += step.spentNs.sum();
        }
        for (Step step : Step.values()) {
            System.out.printf(Locale.ROOT, "%5.1f%%  Shop.%s%n", 100.0 * step.spentNs.sum() / totalNs, step);
        }
    }

    private void trade(long lengthNs) throws InterruptedException {
        Threads.start("database", this::acceptClients);
        ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor(named("scheduler"));
        scheduler.scheduleWithFixedDelay(
            () -> Threads.runOrHalt(this::reloadPrices), 100, 300, TimeUnit.MILLISECONDS);
        ThreadPoolExecutor web = pool("shop-web", 24);
        ThreadPoolExecutor reports = pool("shop-report", 2);
        pool("shop-mail", 8);
        for (int i = 0; i < 200; i++) {
            reports.execute(() -> Step.buildReport.time(this::buildReport));
        }
        Pools.park("other", 200);
        for (long end = System.nanoTime() + lengthNs; System.nanoTime() < end;) {
            web.execute(this::handleOrder);
            Threads.parkUntil(Threads.inAbout(10 * Threads.MS));
        }
        reports.getQueue().clear();
        while (reports.getActiveCount() + web.getActiveCount() > 0) {
            Thread.sleep(5);
        }
    }

    private void handleOrder() {
        Step.loadOrder.time(this::loadOrder);
        Step.reserveStock.time(this::reserveStock);
        Step.renderReceipt.time(this::renderReceipt);
    }

    private void loadOrder() throws IOException {
        query(40).getInputStream().read();
    }

    private void reserveStock() {
        synchronized (inventory) {
            inventory.reserved++;
        }
    }

    private void renderReceipt() {
        long value = 1;
        for (int i = 0; i < 1_500_000; i++) {
            value = value * 31 ^ value >>> 7;
        }
        Threads.sink = value;
    }

    private void buildReport() throws IOException {
        query(100).getInputStream().read();
    }

    private void reloadPrices() throws IOException {
        synchronized (inventory) {
            query(150).getInputStream().read();
        }
    }

    /** Sends a query that takes that long, on this thread's connection. The answer is one byte. */
    private Socket query(int lengthMs) throws IOException {
        if (connection.get() == null) {
            connection.set(new Socket(database.getInetAddress(), database.getLocalPort()));
        }
        connection.get().getOutputStream().write(lengthMs);
        return connection.get();
    }

    private void acceptClients() throws IOException {
        for (int i = 1;; i++) {
            Socket client = database.accept();
            Threads.start("database-" + i, () -> {
                for (int lengthMs; (lengthMs = client.getInputStream().read()) >= 0;) {
                    Thread.sleep(lengthMs);
                    client.getOutputStream().write(0);
                }
            });
        }
    }

    private static ThreadPoolExecutor pool(String name, int size) {
        ThreadPoolExecutor pool =
            new ThreadPoolExecutor(size, size, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), named(name));
        pool.prestartAllCoreThreads();
        return pool;
    }

    private static ThreadFactory named(String pool) {
        AtomicInteger count = new AtomicInteger();
        return work -> {
            Thread thread = new Thread(work, pool + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }
}
