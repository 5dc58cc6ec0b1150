package bench;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A workload: parked threads, many classes, and a heartbeat. Its arguments are the two counts. It answers any
 * command with the longest gap between two beats since the last one, in nanoseconds.
 */
public final class Loaded {
    static final long BEAT_NS = 500_000;

    private static final List<Object> KEPT = new ArrayList<>();
    private static final AtomicLong LONGEST_GAP_NS = new AtomicLong();

    public static void main(String[] args) throws IOException, InterruptedException {
        Class<?>[] interfaces = {Runnable.class};
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            // Each loader gets a proxy class of its own.
            KEPT.add(Proxy.newProxyInstance(new URLClassLoader(new URL[0]), interfaces, (a, b, c) -> null));
        }
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Commands.startThread("parked-" + i, new Pool.Parked());
        }
        System.gc(); // so that no collection is due during the measurement
        Commands.startThread("heartbeat", Loaded::beat);
        Commands.serve(command -> LONGEST_GAP_NS.getAndSet(0));
    }

    private static void beat() {
        for (long lastNs = System.nanoTime();;) {
            LockSupport.parkNanos(BEAT_NS);
            long nowNs = System.nanoTime();
            LONGEST_GAP_NS.accumulateAndGet(nowNs - lastNs, Math::max);
            lastNs = nowNs;
        }
    }
}
