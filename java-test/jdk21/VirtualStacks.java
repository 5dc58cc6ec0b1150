import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Virtual threads that do not move, and whose frames have reached the heap or the carrier's stack in
 * different ways.
 */
final class VirtualStacks {
    private static final Map<String, Thread> THREADS = new HashMap<>();
    private static final Semaphore ARRIVED = new Semaphore(0);
    private static final List<String> SOMETIMES_LEFT_OUT = List.of("yield0", "enterSpecial");
    private static Step step = new Step();
    private static volatile boolean spinning;

    /** The compilers assume that this class has no subclass. */
    private static class Step {
        long take(Threads.Body leaf) throws Exception {
            return wide(1, 2, 3, 4, 5, 6, 7, 8, leaf) + 1;
        }
    }

    private static final class OtherStep extends Step {
        @Override
        long take(Threads.Body leaf) {
            return 0;
        }
    }

    private VirtualStacks() {}

    /** Some of the arguments go on the stack. */
    private static long wide(
        long a, long b, long c, long d, long e, long f, long g, long h, Threads.Body leaf) throws Exception {
        leaf.run();
        return a + b + c + d + e + f + g + h;
    }

    private static void descend(int levels, Threads.Body leaf) throws Exception {
        if (levels > 0) {
            descend(levels - 1, leaf);
        } else {
            Threads.sink += step.take(leaf);
        }
    }

    /** A chunk that the collector has seen takes no more frames. */
    private static void inChunks(int chunks, Threads.Body leaf) throws Exception {
        descend(100, () -> {
            Thread collector = Threads.start("collector", () -> {
                Thread.sleep(2);
                System.gc();
            });
            collector.join();
            if (chunks > 1) {
                inChunks(chunks - 1, leaf);
            } else {
                leaf.run();
            }
        });
    }

    /** Only the top frames come back from the heap. */
    private static void remounted(Threads.Body leaf) throws Exception {
        inChunks(1, () -> {
            descend(30, Thread::yield);
            descend(3, leaf);
        });
    }

    private static void stay() {
        ARRIVED.release();
        Threads.parkForever();
    }

    private static void spin() {
        spinning = true;
        while (spinning) {
            continue;
        }
    }

    private static void add(String name, Threads.Body body) throws InterruptedException {
        Thread thread = Virtual.start(name, body);
        THREADS.put(name, thread);
        ARRIVED.acquire();
        Threads.awaitBlocked(thread);
    }

    private static void warmUp() throws Exception {
        Threads.Body[] leaves = {() -> {}, Thread::onSpinWait, Thread::interrupted};
        for (int i = 0; i < 30_000; i++) {
            descend(3, leaves[i % leaves.length]);
        }
    }

    static void standStill() throws Exception {
        Threads.Body pin = () -> Natives.callBack(VirtualStacks::stay);
        add("k-cold", () -> descend(5, VirtualStacks::stay));
        warmUp();
        add("k-deoptimised", () -> descend(5, VirtualStacks::stay));
        add("k-deoptimised-pinned", () -> descend(5, pin));
        add("k-deoptimised-remounted", () -> descend(5, () -> {
            ARRIVED.release();
            LockSupport.park();
            stay();
        }));
        new OtherStep().take(null);
        LockSupport.unpark(THREADS.get("k-deoptimised-remounted"));
        ARRIVED.acquire();
        warmUp();
        add("k-hot", () -> descend(5, VirtualStacks::stay));
        add("k-chunks", () -> inChunks(3, VirtualStacks::stay));
        add("k-remounted", () -> remounted(VirtualStacks::stay));
        add("k-remounted-pinned", () -> remounted(pin));
        THREADS.put("k-running", Virtual.start("k-running", () -> remounted(VirtualStacks::spin)));
        while (!spinning) {
            Thread.sleep(1);
        }
    }

    static void collect(int lengthMs) {
        for (long endNs = System.nanoTime() + lengthMs * Threads.MS; System.nanoTime() < endNs;) {
            System.gc();
        }
    }

    /** "METHOD:LINE;" for each frame from the leaf on, but for generated classes and SOMETIMES_LEFT_OUT. */
    static String trace(String name) {
        StringBuilder text = new StringBuilder();
        for (StackTraceElement frame : THREADS.get(name).getStackTrace()) {
            if (!frame.getClassName().contains("$$Lambda")
                && !SOMETIMES_LEFT_OUT.contains(frame.getMethodName())) {
                text.append(frame.getClassName() + "." + frame.getMethodName());
                text.append(":" + Math.max(0, frame.getLineNumber()) + ";");
            }
        }
        return text.toString();
    }
}
