import java.util.concurrent.TimeUnit;
import org.apache.tomcat.util.threads.TaskQueue;
import org.apache.tomcat.util.threads.TaskThreadFactory;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.BlockingArrayQueue;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The executors of Tomcat and Jetty, with the tasks of {@link Queues}. */
final class ServerQueues {
    private ServerQueues() {}

    /** As Tomcat's endpoint makes it. */
    static void startTomcat() throws Exception {
        TaskQueue queue = new TaskQueue();
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
            1, Queues.THREADS, 1, TimeUnit.HOURS, queue, new TaskThreadFactory("q-tomcat-", true, 5));
        queue.setParent(pool);
        Queues.flow("q-tomcat", pool);
    }

    /** The server keeps two of its six threads for accepting and selecting, and renames one of them. */
    static void startJetty() throws Exception {
        QueuedThreadPool pool = jettyPool("q-jetty", 6, null);
        Server server = new Server(pool);
        ServerConnector connector = new ServerConnector(server, 1, 1);
        connector.setHost(Loopback.ADDRESS);
        server.addConnector(connector);
        server.start();
        Queues.flow("q-jetty", pool);

        QueuedThreadPool small = jettyPool("q-ring", Queues.THREADS, new BlockingArrayQueue<>(40));
        small.start();
        Queues.flow("q-ring", small);
    }

    private static QueuedThreadPool jettyPool(String name, int size, BlockingArrayQueue<Runnable> queue) {
        QueuedThreadPool pool = new QueuedThreadPool(size, size, 3_600_000, queue);
        pool.setName(name);
        pool.setDaemon(true);
        pool.setReservedThreads(0);
        return pool;
    }
}
