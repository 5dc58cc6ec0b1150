import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One thread for each way to block, named POOL-WAY, and the kernel's count of their wake-ups. */
final class Sleepers {
    private static final List<Integer> TIDS = new ArrayList<>();
    private static final List<Socket> KEPT_OPEN = new ArrayList<>();

    private Sleepers() {}

    /** Returns once all are asleep. */
    static void start(String pool) throws Exception {
        Object held = new Object();
        Object neverNotified = new Object();
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket silent = new Socket(server.getInetAddress(), server.getLocalPort());
        KEPT_OPEN.add(server.accept());
        Selector selector = Selector.open();

        add(pool + "-park", Threads::parkForever);
        add(pool + "-sleep", () -> holdAndSleep(held));
        settle();
        // The first thread to wait for a monitor wakes now and then to look at it, so it is not counted.
        Threads.awaitBlocked(Threads.start("first-in-line", () -> holdAndSleep(held)));
        settle();
        add(pool + "-monitor", () -> holdAndSleep(held));
        add(pool + "-wait", () -> awaitNotice(neverNotified));
        add(pool + "-accept", server::accept);
        add(pool + "-read", silent.getInputStream()::read);
        add(pool + "-select", () -> selector.select(3_600_000));
        add(pool + "-poll", () -> Natives.poll(3_600_000));
        add(pool + "-usleep", () -> Natives.usleep(3_600_000));
        settle();
    }

    /** The context switches of all sleepers so far. */
    static long switches() throws IOException {
        long sum = 0;
        for (int tid : TIDS) {
            sum += Long.parseLong(Kernel.status(tid, "voluntary_ctxt_switches"));
            sum += Long.parseLong(Kernel.status(tid, "nonvoluntary_ctxt_switches"));
        }
        return sum;
    }

    private static void holdAndSleep(Object monitor) throws InterruptedException {
        synchronized (monitor) {
            Thread.sleep(3_600_000);
        }
    }

    private static void awaitNotice(Object monitor) throws InterruptedException {
        synchronized (monitor) {
            monitor.wait();
        }
    }

    private static void add(String name, Threads.Body body) throws Exception {
        CompletableFuture<Integer> tid = new CompletableFuture<>();
        Threads.start(name, () -> {
            tid.complete(Kernel.currentTid());
            body.run();
        });
        TIDS.add(tid.get());
    }

    /** Java calls a thread in a socket read runnable, so the kernel is asked. */
    private static void settle() throws Exception {
        long before;
        do {
            before = switches();
            Thread.sleep(50);
        } while (!allAsleep() || switches() != before);
    }

    private static boolean allAsleep() throws IOException {
        for (int tid : TIDS) {
            if (!Kernel.status(tid, "State").equals("S")) {
                return false;
            }
        }
        return true;
    }
}
