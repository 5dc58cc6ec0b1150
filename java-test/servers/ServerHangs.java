import java.util.concurrent.TimeUnit;
import org.apache.tomcat.util.threads.TaskQueue;
import org.apache.tomcat.util.threads.TaskThreadFactory;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The executors of Tomcat and Jetty, with workers that wait for their own queue. */
final class ServerHangs {
    private ServerHangs() {}

    static void tomcat() throws Exception {
        TaskQueue queue = new TaskQueue();
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
            1, 3, 1, TimeUnit.HOURS, queue, new TaskThreadFactory("h-tomcat-", true, 5));
        queue.setParent(pool);
        Hangs.awaitOwnQueue(pool, 3, false);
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
        Hangs.awaitOwnQueue(pool, 3, hasWayOut);
    }

    static void jetty() throws Exception {
        jetty("h-jetty", false);
        jetty("h-roomy-jetty", true);
    }
}
