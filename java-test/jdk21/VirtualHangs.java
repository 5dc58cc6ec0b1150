import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Virtual threads that are deadlocked or stuck, and some that only look so. */
final class VirtualHangs {
    private static final List<ExecutorService> executors = new ArrayList<>();
    private static ServerSocket silent;

    private VirtualHangs() {}

    private static Thread start(String name, Threads.Body body) {
        return Thread.ofVirtual().name(name).start(() -> Threads.runOrHalt(body));
    }

    /** Before JDK 24 the monitors pin two carriers, so the scheduler needs three. */
    public static void cycles() throws Exception {
        Hangs.lockCycle(VirtualHangs::start, "h-lock", 2);
        Hangs.monitorCycle(VirtualHangs::start, "h-monitor-1", "out-monitor");
    }

    private static void submit(String name, int count, Threads.Body body) {
        ExecutorService tasks =
            Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name(name + "-", 1).factory());
        executors.add(tasks); // or its threads could be collected
        for (int i = 0; i < count; i++) {
            tasks.execute(() -> Threads.runOrHalt(body));
        }
    }

    private static Socket connect(ServerSocket server) throws Exception {
        return new Socket(server.getInetAddress(), server.getLocalPort());
    }

    private static void pay(Lock lock, CountDownLatch locked) throws Exception {
        lock.lock();
        locked.countDown();
        Hangs.query(connect(silent));
    }

    private static void repeat(Threads.Body body) throws Exception {
        while (true) {
            body.run();
        }
    }

    /** Each of these has the same frames at each of its waits, but wakes five times a second. */
    private static void startMoving() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = connect(server);
        Socket accepted = server.accept();
        byte[] buffer = new byte[1];
        InputStream in = client.getInputStream();
        Semaphore permits = new Semaphore(0);
        start("h-moving-reader", () -> repeat(() -> in.read(buffer)));
        start("h-moving-taker", () -> repeat(permits::acquire));
        start("h-moving-sleeper", () -> repeat(() -> Thread.sleep(200)));
        Thread parker = start("h-moving-parker", () -> repeat(LockSupport::park));
        Threads.start("out-waker", () -> repeat(() -> {
            Thread.sleep(200);
            accepted.getOutputStream().write(1);
            permits.release();
            LockSupport.unpark(parker);
        }));
    }

    /** If asked, the JVM collects twice a second. */
    public static void stuck(int collects) throws Exception {
        silent = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
        startMoving();
        submit("h-reader", 3, () -> Hangs.query(connect(silent)));
        submit("h-many", 50, () -> new FutureTask<>(() -> 1).get());
        submit("h-parked", 1, () -> {
            LockSupport.park();
            Threads.sink++;
        });
        Lock lock = new ReentrantLock();
        CountDownLatch locked = new CountDownLatch(1);
        start("h-payer", () -> pay(lock, locked));
        locked.await();
        start("h-behind", lock::lock);
        Hangs.Account account = new Hangs.Account(); // before JDK 24, its two threads are pinned
        Socket socket = connect(silent);
        Thread holder = start("h-holder", () -> Hangs.queryUnder(account, socket));
        while (!Hangs.isIn(holder, "query")) {
            Thread.sleep(1);
        }
        start("h-blocked", () -> Hangs.audit(account));
        Thread.sleep(200);
        if (collects > 0) {
            Threads.start("out-collector", () -> repeat(() -> {
                System.gc();
                Thread.sleep(500);
            }));
        }
    }
}
