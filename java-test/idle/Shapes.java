import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;

/** Runs the loops of {@link IdleLoops} and the waits of {@link RealWaits} on each kind of thread. */
final class Shapes {
    private static final List<Thread> THREADS = new CopyOnWriteArrayList<>();
    private static final List<Object> KEPT_OPEN = new CopyOnWriteArrayList<>();
    private static ThreadFactory factory = Thread::new;

    private Shapes() {}

    /** A worker that is given its task through a field, as Quartz's are. */
    private static final class MonitorWorker implements Runnable {
        private Threads.Body task;

        MonitorWorker(Threads.Body task) {
            this.task = task;
        }

        @Override
        public void run() {
            try {
                while (true) {
                    synchronized (this) {
                        while (task == null) {
                            wait();
                        }
                    }
                    task.run();
                    task = null;
                }
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** kind is "platform" or "virtual". Returns "IDLE STUCK", the numbers of threads. */
    static String start(String kind) throws Exception {
        if (kind.equals("virtual")) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            factory = (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                          .getMethod("factory")
                          .invoke(builder);
        }
        IdleLoops.start();
        LookAlikes.startIdle();
        Consumers.startIdle();
        int idle = THREADS.size();
        RealWaits.start();
        LookAlikes.startStuck();
        Consumers.startStuck();
        return idle + " " + (THREADS.size() - idle);
    }

    private static Thread newThread(String name, Runnable body) {
        return register(factory.newThread(body), name);
    }

    private static Thread register(Thread thread, String name) {
        thread.setName(name);
        thread.setDaemon(true);
        THREADS.add(thread);
        return thread;
    }

    static void onThread(String name, Threads.Body body) {
        newThread(name, () -> Threads.runOrHalt(body)).start();
    }

    static void onPlatformThread(String name, Threads.Body body) {
        THREADS.add(Threads.start(name, body));
    }

    static void onPlainThread(String name, Runnable body) {
        newThread(name, body).start();
    }

    static void inExecutor(String name, Threads.Body body) {
        Executors.newFixedThreadPool(1, worker -> newThread(name, worker))
            .submit(() -> Threads.runOrHalt(body));
    }

    /** In an executor that has finished a task before. */
    static void inUsedExecutor(String name, Threads.Body body) {
        ExecutorService executor = Executors.newFixedThreadPool(1, worker -> newThread(name, worker));
        executor.execute(() -> {});
        executor.execute(() -> Threads.runOrHalt(body));
    }

    /** In an executor of its own, whose thread is never virtual. */
    static void inOwnExecutor(String name, Threads.Body body) {
        Executors.newFixedThreadPool(2, worker -> register(new Thread(worker), name))
            .execute(() -> Threads.runOrHalt(body));
    }

    static void inQueueWorker(String name, Threads.Body body) throws InterruptedException {
        BlockingQueue<Threads.Body> queue = new LinkedBlockingQueue<>();
        queue.put(body);
        onThread(name, () -> {
            while (true) {
                queue.take().run();
            }
        });
    }

    static void inMonitorWorker(String name, Threads.Body body) {
        newThread(name, new MonitorWorker(body)).start();
    }

    static ServerSocket listen() throws IOException {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        KEPT_OPEN.add(server);
        return server;
    }

    /** A connection that we opened, to a server that never answers. */
    static Socket opened() throws IOException {
        return new Socket(InetAddress.getLoopbackAddress(), listen().getLocalPort());
    }

    /** A connection that we accepted, from a client that sends only this. */
    static Socket accepted(String sent) throws IOException {
        ServerSocket server = listen();
        Socket client = new Socket(InetAddress.getLoopbackAddress(), server.getLocalPort());
        KEPT_OPEN.add(client);
        client.getOutputStream().write(sent.getBytes(StandardCharsets.UTF_8));
        return server.accept();
    }
}
