import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.threads.EnhancedQueueExecutor;

/**
 * A server on the executor of Quarkus and WildFly. Each request needs the only connection to a slow service,
 * and waits for it in {@code BlockingQueue.take}, as an idle worker of many other pools would.
 */
public final class JbossExecutor {
    private static final int WORKERS = 20;
    private static final BlockingQueue<Object> CONNECTIONS = new ArrayBlockingQueue<>(1, true);

    private JbossExecutor() {}

    public static void main(String[] args) throws IOException {
        AtomicInteger count = new AtomicInteger();
        EnhancedQueueExecutor executor =
            new EnhancedQueueExecutor.Builder()
                .setMaximumPoolSize(WORKERS)
                .setCorePoolSize(WORKERS)
                .setThreadFactory(worker -> new Thread(worker, "executor-thread-" + count.incrementAndGet()))
                .build();
        executor.prestartAllCoreThreads();
        CONNECTIONS.add(new Object());

        try (ServerSocket server = new ServerSocket(0, 0, InetAddress.getByName(Loopback.ADDRESS))) {
            Standalone.announce(server.getLocalPort());
            while (true) {
                Socket client = server.accept();
                executor.execute(() -> Threads.runOrHalt(() -> handle(client)));
            }
        }
    }

    private static void handle(Socket client) throws Exception {
        Object connection = borrowConnection();
        Standalone.callDownstream();
        CONNECTIONS.add(connection);
        client.close();
    }

    private static Object borrowConnection() throws InterruptedException {
        return CONNECTIONS.take();
    }
}
