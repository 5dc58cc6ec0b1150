import com.zaxxer.hikari.HikariDataSource;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads named "http-..." wait for tasks that wait for connections, whose holders wait for a socket. */
final class PriceChain {
    private static final int CONNECTIONS = 4;
    private static final int REQUESTS = 8;
    private static final HikariDataSource DATABASE = new HikariDataSource();
    private static final CountDownLatch HELD = new CountDownLatch(CONNECTIONS);

    private static ServerSocket silent; // never accepts

    private PriceChain() {}

    private static void export() throws Exception {
        try (Connection connection = DATABASE.getConnection();
             Socket socket = new Socket(silent.getInetAddress(), silent.getLocalPort())) {
            HELD.countDown();
            connection.setReadOnly(socket.getInputStream().read() > 0);
        }
    }

    private static boolean load() throws Exception {
        try (Connection connection = DATABASE.getConnection()) {
            return connection.isReadOnly();
        }
    }

    private static void price(ExecutorService pricing) throws Exception {
        pricing.submit(PriceChain::load).get();
    }

    /** "sched-*" holds three connections, and "audit-*" one. Answers with the port that they read from. */
    static int standStill() throws Exception {
        silent = new ServerSocket(0, CONNECTIONS, InetAddress.getByName(Loopback.ADDRESS));
        DATABASE.setJdbcUrl("jdbc:h2:mem:prices");
        DATABASE.setMaximumPoolSize(CONNECTIONS);
        DATABASE.setConnectionTimeout(3_600_000);
        for (int i = 0; i < CONNECTIONS; i++) {
            Threads.start(i == 0 ? "audit-1" : "sched-" + i, PriceChain::export);
        }
        HELD.await();
        AtomicInteger number = new AtomicInteger();
        ExecutorService pricing = Executors.newFixedThreadPool(REQUESTS, task -> {
            Thread thread = new Thread(task, "pricing-" + number.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        });
        for (int i = 0; i < REQUESTS; i++) {
            Threads.awaitBlocked(Threads.start("http-" + i, () -> price(pricing)));
        }
        while (DATABASE.getHikariPoolMXBean().getThreadsAwaitingConnection() < REQUESTS) {
            Thread.sleep(1);
        }
        return silent.getLocalPort();
    }
}
