import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Random;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.zip.Deflater;

/** Threads that stay in one state, each named after it. */
final class States {
    private static Object[] ballast;

    private States() {}

    static void start() throws Exception {
        Object held = new Object();
        Threads.awaitBlocked(Threads.start("s-sleeping", () -> {
            synchronized (held) {
                Thread.sleep(Long.MAX_VALUE);
    }
}));
        Threads.awaitBlocked(Threads.start("s-blocked", () -> {
            synchronized (held) {
                Threads.sink++;
        }
        }));
        Threads.startParked("s-parked");
        Threads.awaitBlocked(Threads.start("s-waiting", () -> {
            Object own = new Object();
            synchronized (own) {
                own.wait();
            }
        }));
        startReader("s-reading", Integer.MAX_VALUE);
        startReader("s-trickle", 2);
        Threads.start("s-deflating", States::deflate);
        spin("s-spinning", 1);
        }

        static void spin(String pool, int count) {
            for (int i = 0; i < count; i++) {
                Threads.start(pool + "-" + i, () -> Threads.spinUntil(Long.MAX_VALUE));
            }
        }

        /** Reads a socket that gets a byte at that period. */
        private static void startReader(String name, int periodMs) throws Exception {
            try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                Socket near = new Socket(server.getInetAddress(), server.getLocalPort());
                Socket far = server.accept();
                far.setTcpNoDelay(true);
                Thread reader = Threads.start(name, () -> {
                    while (near.getInputStream().read() >= 0) {
                        Threads.sink++;
                    }
                });
                Threads.start("writer", () -> {
                    while (true) {
                        far.getOutputStream().write(1);
                        Thread.sleep(periodMs);
                    }
                });
                while (reader.getStackTrace().length == 0
                    || !reader.getStackTrace()[0].getMethodName().endsWith("ead0")) {
                    Thread.sleep(1);
                }
            }
        }

        /** Java calls this RUNNABLE in native code, just as it does a read. */
        private static void deflate() {
            byte[] input = new byte[1 << 16];
            new Random(1).nextBytes(input);
            byte[] output = new byte[input.length * 2];
            Deflater deflater = new Deflater();
            while (true) {
                deflater.reset();
                deflater.setInput(input);
                deflater.finish();
                deflater.deflate(output);
            }
        }

        /** Makes a collection take tens of milliseconds. */
        static void fillHeap() {
            ballast = new Object[1 << 20];
            for (int i = 0; i < ballast.length; i++) {
                ballast[i] = new Object[] {new Object()};
            }
        }

        /** Returns the milliseconds of the pauses, as the JVM counts them. */
        static long collect(int times) throws InterruptedException {
            long before = pausedMs();
            for (int i = 0; i < times; i++) {
                System.gc();
                Thread.sleep(20);
            }
            return pausedMs() - before;
        }

        private static long pausedMs() {
            return ManagementFactory.getGarbageCollectorMXBeans()
                .stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                .sum();
        }

        /**
         * Workers that never run out of tasks, and bear each task's name, which begins with prefix,
         * meanwhile.
         */
        static void renameWhileBusy(String pool, int count, String prefix) throws InterruptedException {
            BlockingQueue<Thread> started = new ArrayBlockingQueue<>(count);
            for (int i = 0; i < count; i++) {
                String own = pool + "-" + i;
                Threads.start(own, () -> {
                    started.add(Thread.currentThread());
                    for (Random random = new Random();;) {
                        Thread.currentThread().setName(prefix + Long.toString(random.nextLong(), 36));
                        Thread.sleep(20);
                        Thread.currentThread().setName(own);
                    }
                });
                started.take();
            }
        }
        }
