package walker;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** Each way to wait, reached through code that has run often enough to be compiled and inlined. */
final class Blocked {
    static final Object HELD = new Object();

    private Blocked() {}

    /** The caller must hold HELD while these cases run. Each case waits for ever. */
    static Map<String, Graph.Work> cases() {
        Map<String, Graph.Work> cases = new LinkedHashMap<>();
        cases.put("sleep", () -> Thread.sleep(Long.MAX_VALUE));
        cases.put("queue", () -> new LinkedBlockingQueue<>().take());
        cases.put("accept", Blocked::accept);
        cases.put("initializer", () -> Class.forName("walker.Blocked$Slow"));
        cases.put("deep", () -> recurse(1500));
        cases.put("monitor", () -> warmUp(last -> enter(last ? HELD : new Object())));
        cases.put("park", () -> warmUp(last -> park(last ? Long.MAX_VALUE : 0)));
        cases.put("deoptimized", () -> warmUp(Blocked::deoptimized));
        if (Upcall.isAvailable()) {
            cases.put("upcall", () -> Upcall.run(Blocked::forEver));
        }
        return cases;
    }

    interface Step {
        void run(boolean last);
    }

    static final class Slow {
        static {
            forEver();
        }
    }

    static class Base {
        void call(long nanos) {
            park(nanos);
        }
    }

    /** Loading this class deoptimises the frames that assumed Base to be final. */
    static final class Late extends Base {
        @Override
        void call(long nanos) {}
    }

    private static Base base = new Base();

    private static void deoptimized(boolean last) {
        base.call(last ? Long.MAX_VALUE : 0);
    }

    private static void warmUp(Step step) {
        for (int i = 200_000; i >= 0; i--) {
            step.run(i == 0);
        }
        forEver();
    }

    private static void enter(Object lock) {
        synchronized (lock) {
            Graph.kept = lock;
        }
    }

    private static void park(long nanos) {
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        LockSupport.parkNanos(nanos);
    }

    private static void accept() throws Exception {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            socket.accept();
        }
    }

    private static void recurse(int depth) throws InterruptedException {
        if (depth > 0) {
            recurse(depth - 1);
        }
        Object nobody = new Object();
        synchronized (nobody) {
            nobody.wait();
        }
    }

    private static void forEver() {
        while (true) {
            LockSupport.park();
        }
    }
}
