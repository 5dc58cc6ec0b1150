import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The demo: a server whose orders are sometimes slow, with a second pool that cannot keep up. An order whose
 * price is not cached asks another pool, which needs a lock that a scheduled task holds while it reads from
 * the database. Prints how long the requests really took.
 *
 * <p>The arguments are the seconds to run for, and "fixed" to read outside the lock.
 */
public final class Shop {
    private static final class Prices { private int version; }

    private final Prices prices = new Prices();
    private final ServerSocket database = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ThreadLocal<Socket> connection = new ThreadLocal<>();
    private final ThreadPoolExecutor web = pool("shop-web", 24);
    private final ThreadPoolExecutor reports = pool("shop-report", 2);
    private final ThreadPoolExecutor pricing = pool("pricing", 8);
    private final AtomicInteger orders = new AtomicInteger();
    private final List<Long> browseNs = Collections.synchronizedList(new ArrayList<>());
    private final List<Long> orderNs = Collections.synchronizedList(new ArrayList<>());

    private final class Browse implements Runnable {
        @Override
        public void run() {
            long startNs = System.nanoTime();
            try {
                loadProducts();
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
            browseNs.add(System.nanoTime() - startNs);
        }
    }

    private final class Order implements Runnable {
        @Override
        public void run() {
            long startNs = System.nanoTime();
            try {
                loadCart();
                price();
                renderReceipt();
            } catch (IOException | InterruptedException | ExecutionException e) {
                throw new IllegalStateException(e);
            }
            orderNs.add(System.nanoTime() - startNs);
        }
    }

    private final class Report implements Runnable {
        @Override
        public void run() {
            try {
                query(100).getInputStream().read();
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private Shop() throws IOException {}

    public static void main(String[] args) throws Exception {
        startOtherThreads();
        Shop shop = new Shop();
        shop.open(args.length > 1 && args[1].equals("fixed"));
        shop.serve((args.length > 0 ? Long.parseLong(args[0]) : 5) * 1_000 * Threads.MS);
        printLengths("Shop$Order", shop.orderNs);
        printLengths("Shop$Browse", shop.browseNs);
    }

    private void open(boolean isFixed) {
        Threads.start("database", this::acceptClients);
        Threads.Body reload = isFixed ? this::reloadPricesFixed : this::reloadPrices;
        Executors.newSingleThreadScheduledExecutor(named("scheduler"))
            .scheduleWithFixedDelay(() -> Threads.runOrHalt(reload), 0, 20, TimeUnit.MILLISECONDS);
    }

    private void serve(long lengthNs) throws InterruptedException {
        long endNs = System.nanoTime() + lengthNs;
        for (int i = 0; System.nanoTime() < endNs; i++) {
            web.execute(i % 2 == 0 ? new Order() : new Browse());
            keepReportsQueued();
            Threads.parkUntil(Threads.inAbout(5 * Threads.MS));
        }
        while (web.getActiveCount() + web.getQueue().size() > 0) {
            keepReportsQueued();
            Thread.sleep(5);
        }
    }

    private void keepReportsQueued() {
        while (reports.getQueue().size() < 14) {
            reports.execute(new Report());
        }
    }

    private void loadProducts() throws IOException {
        query(20).getInputStream().read();
    }

    private void loadCart() throws IOException {
        query(40).getInputStream().read();
    }

    private void price() throws InterruptedException, ExecutionException {
        boolean isCached = orders.incrementAndGet() % 40 != 0;
        if (!isCached) {
            Threads.sink = pricing.submit(this::lookUpPrice).get();
        }
    }

    private int lookUpPrice() {
        synchronized (prices) {
            return prices.version;
        }
    }

    private void renderReceipt() {
        long value = 1;
        for (int i = 0; i < 500_000; i++) {
            value = value * 31 ^ value >>> 7;
        }
        Threads.sink = value;
    }

    private void reloadPrices() throws IOException {
        synchronized (prices) {
            prices.version = query(1000).getInputStream().read();
        }
    }

    private void reloadPricesFixed() throws IOException {
        int version = query(1000).getInputStream().read();
        synchronized (prices) {
            prices.version = version;
        }
    }

    /** Sends a query that takes that long, on this thread's connection. The answer is one byte. */
    private Socket query(int lengthMs) throws IOException {
        if (connection.get() == null) {
            connection.set(new Socket(database.getInetAddress(), database.getLocalPort()));
        }
        connection.get().getOutputStream().write(lengthMs / 10);
        return connection.get();
    }

    private void acceptClients() throws IOException {
        for (int i = 1;; i++) {
            Socket client = database.accept();
            Threads.start("database-" + i, () -> {
                for (int length; (length = client.getInputStream().read()) >= 0;) {
                    Thread.sleep(10L * length);
                    client.getOutputStream().write(0);
                }
            });
        }
    }

    private static void printLengths(String name, List<Long> lengthsNs) {
        Collections.sort(lengthsNs);
        int count = lengthsNs.size();
        System.out.printf(Locale.ROOT, "%-12s %d requests, median %d ms, p99 %d ms, longest %d ms%n", name,
            count, lengthsNs.get(count / 2) / Threads.MS, lengthsNs.get((count * 99 - 1) / 100) / Threads.MS,
            lengthsNs.get(count - 1) / Threads.MS);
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

    private static void startOtherThreads() {
        for (int i = 1; i <= 200; i++) {
            Threads.startParked("other-" + i);
        }
    }
}
