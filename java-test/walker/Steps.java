package walker;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * The stacks at every instruction of some work, as it goes from interpreted to compiled. Each must hold the
 * frame of {@link #throughout}, which stays interpreted, and no instruction ends two frames.
 */
final class Steps {
    private static final String FRAME = "walker.Steps.throughout(";
    private static final int ROUNDS = 6;
    private static final IllegalStateException THROWN = new IllegalStateException();
    private static final Graph.Work WAIT = () -> {};
    private static final Lock LOCK = new ReentrantLock();
    private static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    private static final MethodHandle TARGET = SITE.dynamicInvoker();

    private Steps() {}

    /**
     * Returns the distinct stacks from so many instructions in each round of each case. Reports the stacks
     * that lack frames to fault.
     */
    static List<String> stacks(int instructions, Consumer<String> fault) throws Throwable {
        Map<String, Graph.Work> cases = Graph.cases();
        cases.remove("overflow"); // it leaves no stack space for a signal handler
        cases.put("wait", WAIT);
        cases.put("lock", Steps::lock);
        cases.put("unwind", Steps::catchIt);
        cases.put("retarget", Steps::callTarget);
        List<String> stacks = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            for (Graph.Work work : cases.values()) {
                for (int i = 0, count = throughout(work, instructions); i < count; i++) {
                    String stack = Probe.stepped(i);
                    if (stack.startsWith("!")) {
                        continue;
                    }
                    stacks.add(stack);
                    if (Probe.lostFrames(i) || !stack.contains(FRAME)) {
                        fault.accept("frames are lost at a step:\n" + stack);
                    }
                }
                for (int i = 0; i < 1 << round; i++) {
                    work.run();
                }
            }
            for (int i = 0; i < 1000; i++) {
                Thread.sleep(0);
                LockSupport.unpark(Thread.currentThread());
                LockSupport.parkNanos(1);
                lock();
                catchIt();
                callTarget();
            }
            if (round % 2 == 1) {
                SITE.setTarget(MethodHandles.constant(int.class, round)); // which throws compiled code away
            }
        }
        return stacks;
    }

    private static void lock() {
        synchronized (SITE) {
            LOCK.lock();
            LOCK.unlock();
        }
    }

    private static void catchIt() {
        try {
            throwIt(2);
        } catch (IllegalStateException e) {
            Graph.kept = e;
        }
    }

    private static void throwIt(int depth) {
        if (depth == 0) {
            throw THROWN;
        }
        throwIt(depth - 1);
    }

    private static void callTarget() throws Throwable {
        for (int i = 0; i < 10; i++) {
            Graph.sink = target();
        }
    }

    private static int target() throws Throwable {
        return (int) TARGET.invokeExact();
    }

    private static int throughout(Graph.Work work, int instructions) throws Throwable {
        Probe.beginSteps(Thread.currentThread(), instructions);
        if (work == WAIT) {
            Thread.sleep(0); // in some JDKs, the spare slot of a long argument keeps a dead return address
            LockSupport.parkNanos(0);
        }
        work.run();
        return Probe.endSteps();
    }
}
