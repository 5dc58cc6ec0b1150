package bench;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A workload: parked threads, many classes, and a heartbeat. Its arguments are the two counts. It answers any
 * command with the longest gap between two beats since the last one, in nanoseconds.
 */
public final class Loaded {
    private static final long BEAT_NS = 500_000;

    private static final List<Object> KEPT = new ArrayList<>();
    private static final AtomicLong LONGEST_GAP_NS = new AtomicLong();

    /** Each instance defines a class of its own from the same bytes. */
    private static final class Loader extends ClassLoader {
        Object instanceOf(byte[] code) throws ReflectiveOperationException {
            return defineClass(null, code, 0, code.length).getConstructor().newInstance();
        }
    }

    public static final class Filler {}

    public static void main(String[] args)
        throws IOException, InterruptedException, ReflectiveOperationException {
        byte[] code;
        try (InputStream file = Loaded.class.getResourceAsStream("Loaded$Filler.class")) {
            code = new byte[file.available()];
            new DataInputStream(file).readFully(code);
        }
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            KEPT.add(new Loader().instanceOf(code));
        }
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Commands.startThread("parked-" + i, new Idler(0));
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
