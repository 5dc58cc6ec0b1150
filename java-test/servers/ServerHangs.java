import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.apache.tomcat.util.threads.TaskQueue;
import org.apache.tomcat.util.threads.TaskThreadFactory;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * The executors of Tomcat and Jetty, with workers that wait for their own queue, and exhausted connection
 * pools.
 */
final class ServerHangs {
    private ServerHangs() {}

    static void tomcat() throws Exception {
        TaskQueue queue = new TaskQueue();
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
            1, 3, 1, TimeUnit.HOURS, queue, new TaskThreadFactory("h-tomcat-", true, 5));
        queue.setParent(pool);
        PoolHangs.awaitOwnQueue(pool, 3, false);
    }

    /** The server keeps two of its five threads for accepting and selecting. */
    private static void jetty(String name, boolean hasWayOut) throws Exception {
        QueuedThreadPool pool = new QueuedThreadPool(5, 5);
        pool.setName(name);
        pool.setDaemon(true);
        pool.setReservedThreads(0);
        Server server = new Server(pool);
        ServerConnector connector = new ServerConnector(server, 1, 1);
        connector.setHost(Loopback.ADDRESS);
        server.addConnector(connector);
        server.start();
        PoolHangs.awaitOwnQueue(pool, 3, hasWayOut);
    }

    static void jetty() throws Exception {
        jetty("h-jetty", false);
        jetty("h-roomy-jetty", true);
    }

    private static void holdConnection(DataSource pool, CountDownLatch all, Threads.Body body)
        throws Exception {
        try (Connection connection = pool.getConnection()) {
            Hangs.meet(all);
            body.run();
            connection.commit();
        }
    }

    private static void holdAll(DataSource pool, String prefix, Threads.Body body) throws Exception {
        CountDownLatch all = new CountDownLatch(Borrowers.SIZE);
        for (int i = 0; i < Borrowers.SIZE; i++) {
            Threads.start(prefix + "-" + i, () -> holdConnection(pool, all, body));
        }
        all.await();
    }

    /** Leaves the queue of waiters again and again, as threads do that time out. */
    private static void giveUp(DataSource pool) {
        Thread impatient = Threads.start("h-impatient", () -> {
            while (true) {
                try {
                    pool.getConnection();
                } catch (SQLException e) {
                    Thread.interrupted();
                }
            }
        });
        Threads.start("out-interrupter", () -> {
            while (true) {
                Thread.sleep(700);
                impatient.interrupt();
            }
        });
    }

    /** In two pools each holder wants a second connection. The holders of a third keep running. */
    static void connections() throws Exception {
        DataSource hikari = Borrowers.hikari();
        holdAll(hikari, "h-hikari", () -> hikari.getConnection());
        giveUp(hikari);
        DataSource dbcp = Borrowers.dbcp();
        holdAll(dbcp, "h-dbcp", () -> dbcp.getConnection());
        DataSource busy = Borrowers.dbcp();
        holdAll(busy, "out-busy", () -> {
            while (true) {
                Thread.sleep(100);
            }
        });
        Threads.start("h-patient", () -> busy.getConnection());
    }
}
