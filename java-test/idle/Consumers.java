import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.channels.Selector;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Idle loops whose names mislead, each beside the real wait that is most like it. */
final class Consumers {
    private static final long HOUR_MS = 3_600_000;
    private static volatile boolean running = true;

    private final BlockingQueue<Runnable> jobs = new LinkedBlockingQueue<>();
    private final BlockingQueue<Object> requests = new LinkedBlockingQueue<>();
    private final JobQueue ownQueue = new JobQueue();

    private Consumers() {}

    private static final class JobQueue {
        private final Queue<Runnable> jobs = new ArrayDeque<>();

        synchronized Runnable peekOldest() throws InterruptedException {
            while (jobs.isEmpty()) {
                wait();
            }
            return jobs.element();
        }

        synchronized void peekFreeSlot() throws InterruptedException {
            while (jobs.isEmpty()) {
                wait();
            }
        }

        synchronized Runnable take() throws InterruptedException {
            while (jobs.isEmpty()) {
                wait();
            }
            return jobs.remove();
        }
    }

    private static final class LockMessenger {
        private final DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());

        LockMessenger() throws IOException {}

        void send() {
            Threads.compute(1);
        }

        DatagramPacket receive() throws IOException {
            DatagramPacket packet = new DatagramPacket(new byte[1], 1);
            socket.receive(packet);
            return packet;
        }
    }

    private static final class ResponseChannel {
        private final DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());

        ResponseChannel() throws IOException {}

        DatagramPacket receive() throws IOException {
            DatagramPacket packet = new DatagramPacket(new byte[1], 1);
            socket.receive(packet);
            return packet;
        }
    }

    private static final class ServerConnection {
        private final CountDownLatch done = new CountDownLatch(1);

        void stop() {
            done.countDown();
        }

        void host() throws InterruptedException {
            done.await();
            stop();
        }
    }

    private static final class EmbeddedServer {
        private final CountDownLatch latch = new CountDownLatch(1);
        private final ExecutorService workers = Executors.newCachedThreadPool();

        void shutdown() {
            workers.shutdown();
        }

        void host() throws InterruptedException {
            latch.await();
            shutdown();
        }

        static void drain(ExecutorService pool, CountDownLatch done) throws InterruptedException {
            done.await();
            pool.shutdown();
        }

        void drainWorkers() throws InterruptedException {
            latch.await();
            workers.shutdown();
        }

        void ask(BlockingQueue<Object> requests) throws InterruptedException {
            requests.put(this);
            latch.await();
            shutdown();
        }
    }

    /** Reads from its peer for as long as it has one. */
    private static final class Watcher implements Runnable {
        private final Socket peer;

        Watcher(Socket peer) {
            this.peer = peer;
        }

        @Override
        public void run() {
            try {
                while (running && peer != null) {
                    Threads.compute(peer.getInputStream().read());
                }
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** Has a loop like the Watcher's, but its field holds what it has read. */
    private static final class Download implements Runnable {
        private final BufferedReader in;
        private String line = "";

        Download(Socket peer) throws IOException {
            in = new BufferedReader(new InputStreamReader(peer.getInputStream(), StandardCharsets.UTF_8));
        }

        @Override
        public void run() {
            try {
                while (running && line != null) {
                    Threads.compute(1);
                    line = in.readLine();
                }
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** Reads until it drops its own stream. */
    private static final class Transfer implements Runnable {
        private Socket peer;

        Transfer(Socket peer) {
            this.peer = peer;
        }

        @Override
        public void run() {
            try {
                while (running && peer != null) {
                    if (peer.getInputStream().read() < 0) {
                        peer = null;
                    }
                    Threads.compute(1);
                }
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** Messaging whose blocking receive waits in a selector or on a monitor. */
    private static final class Link {
        private final boolean selects;

        Link(boolean selects) {
            this.selects = selects;
        }

        void send() {
            Threads.compute(1);
        }

        synchronized Object receive() throws IOException, InterruptedException {
            if (selects) {
                transport(HOUR_MS);
            } else {
                wait();
            }
            return this;
        }

        void answer() throws IOException, InterruptedException {
            while (running) {
                receive();
                send();
            }
        }

        void ask() throws IOException, InterruptedException {
            while (running) {
                send();
                receive();
            }
        }

        void afterJob() throws IOException, InterruptedException {
            while (running) {
                getNextTask();
                receive();
            }
        }

        private Object getNextTask() {
            return this;
        }
    }

    static void startIdle() throws IOException {
        Shapes.onThread("idle-link-selector", () -> new Link(true).answer());
        Shapes.onThread("idle-link-monitor", () -> new Link(false).answer());
        Shapes.onPlainThread("idle-watcher", new Watcher(Shapes.opened()));
        Shapes.onThread("idle-queue-getter", () -> new Consumers().throughGetter());
        Shapes.onThread("idle-timeout-getter", () -> new Consumers().eventLoop());
        Shapes.onThread("idle-peek", () -> new Consumers().peekThenRun());
        Shapes.onThread("idle-own-take", () -> new Consumers().takeOwn());
        Shapes.onThread("idle-datagram", () -> answer(new LockMessenger()));
        Shapes.onPlatformThread("idle-embedded", () -> new EmbeddedServer().host());
    }

    static void startStuck() throws IOException {
        Shapes.onThread("stuck-link-selector", () -> new Link(true).ask());
        Shapes.onThread("stuck-link-monitor", () -> new Link(false).ask());
        Shapes.onThread("stuck-link-job", () -> new Link(true).afterJob());
        Shapes.onPlainThread("stuck-download-to-field", new Download(Shapes.opened()));
        Shapes.onPlainThread("stuck-transfer", new Transfer(Shapes.opened()));
        Shapes.onThread("stuck-datagram-response", () -> poll(new ResponseChannel()));
        Shapes.onPlatformThread("stuck-embedded-connection", () -> new ServerConnection().host());
        Shapes.onPlatformThread("stuck-embedded-static",
            () -> EmbeddedServer.drain(Executors.newCachedThreadPool(), new CountDownLatch(1)));
        Shapes.onThread("stuck-from-queue", () -> new Consumers().afterOneJob());
        Shapes.onThread("stuck-queue-of-jobs", () -> new Consumers().afterManyJobs());
        Shapes.onThread("stuck-numbered-job", () -> new Consumers().afterJobNumber());
        Shapes.inExecutor("stuck-peek-once", () -> new JobQueue().peekOldest());
        Shapes.onThread("stuck-peek-for-room", () -> new Consumers().peekForRoom());
        Shapes.onThread("stuck-own-reply", () -> new Consumers().askThenTakeOwn());
        Shapes.onThread("stuck-datagram-reply", () -> ask(new LockMessenger()));
        Shapes.inExecutor("stuck-embedded-task", () -> new EmbeddedServer().host());
        Shapes.onPlatformThread("stuck-embedded-batch", () -> new EmbeddedServer().drainWorkers());
        Shapes.onPlatformThread(
            "stuck-embedded-reply", () -> new EmbeddedServer().ask(new LinkedBlockingQueue<>()));
    }

    private BlockingQueue<Runnable> getQueue() {
        return jobs;
    }

    private void throughGetter() throws InterruptedException {
        while (running) {
            Runnable job = getQueue().poll(1, TimeUnit.HOURS);
            if (job != null) {
                job.run();
            }
        }
    }

    private Object getFromQueue() {
        return this;
    }

    private void afterOneJob() throws InterruptedException {
        while (running) {
            getFromQueue();
            requests.take();
        }
    }

    private Queue<Runnable> getJobs() {
        return jobs;
    }

    private void afterManyJobs() throws InterruptedException {
        while (running) {
            getJobs();
            requests.take();
        }
    }

    private static long getPollTimeout() {
        return HOUR_MS;
    }

    private static void transport(long timeoutMs) throws IOException {
        try (Selector selector = Selector.open()) {
            selector.select(timeoutMs);
        }
    }

    private void eventLoop() throws IOException {
        while (running) {
            transport(getPollTimeout());
        }
    }

    private static long getNextJob() {
        return HOUR_MS;
    }

    private void afterJobNumber() throws IOException {
        while (running) {
            transport(getNextJob());
        }
    }

    private void peekThenRun() throws InterruptedException {
        while (running) {
            requests.put(this);
            if (ownQueue.peekOldest() != null) {
                Threads.compute(1);
            }
        }
    }

    private void peekForRoom() throws InterruptedException {
        while (running) {
            ownQueue.peekFreeSlot();
            Threads.compute(1);
        }
    }

    private void takeOwn() throws InterruptedException {
        while (running) {
            ownQueue.take().run();
            requests.put(this);
        }
    }

    private void askThenTakeOwn() throws InterruptedException {
        while (running) {
            requests.put(this);
            ownQueue.take();
        }
    }

    private static void answer(LockMessenger messenger) throws IOException {
        while (running) {
            messenger.receive();
            messenger.send();
        }
    }

    private static void poll(ResponseChannel channel) throws IOException {
        while (running) {
            Threads.compute(channel.receive().getLength());
        }
    }

    private static void ask(LockMessenger messenger) throws IOException {
        while (running) {
            messenger.send();
            messenger.receive();
        }
    }
}
