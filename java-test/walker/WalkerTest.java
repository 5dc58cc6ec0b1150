package walker;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Tests that the walker equals JVMTI frame by frame, agrees with a known call graph, and survives bad
 * frames.
 */
public final class WalkerTest {
    private static int failures;
    private static volatile Graph.Work busyWith;

    private WalkerTest() {}

    public static void main(String[] args) throws Exception {
        int stacks = Integer.parseInt(args[0]);
        if (Boolean.getBoolean("hideExports")) {
            checkMissingExports();
        }
        if (!Probe.epochSeesOppositeChanges()) {
            fail("two changes cancel out in the code epoch");
        }
        checkEachInstruction(stacks / 3);
        synchronized (Blocked.HELD) {
            List<Thread> blocked = new ArrayList<>();
            Blocked.cases().forEach((name, work) -> blocked.add(start(name, work)));
            checkBlocked(blocked);
            checkDamagedStacks(blocked);
            checkRunning(stacks);
            System.exit(failures == 0 ? 0 : 1);
        }
    }

    /**
     * Returns once the thread has Java frames. A thread that is suspended before its first frame has no
     * stack to compare.
     */
    private static Thread start(String name, Graph.Work work) {
        Semaphore begun = new Semaphore(0);
        Thread thread = new Thread(null, () -> {
            try {
                begun.release();
                work.run();
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(2);
            }
        }, name, name.equals("busy") ? 1 : 0);
        thread.setDaemon(true);
        thread.start();
        begun.acquireUninterruptibly();
        return thread;
    }

    private static void fail(String message) {
        if (failures++ < 5) {
            System.out.println("FAILED: " + message);
        }
    }

    /** Returns the stack, or null if the JVM was just rebuilding it. */
    private static String compare(Thread thread) {
        Probe.suspend(thread, true);
        String theirs = Probe.getStackTrace(thread);
        String ours = Probe.walk(thread);
        Probe.suspend(thread, false);
        if (ours.equals("!deoptimizing")) {
            return null;
        }
        if (!ours.equals(theirs)) {
            fail(thread.getName() + ": we walked\n" + ours + "\nand JVMTI\n" + theirs);
        }
        return theirs;
    }

    /** Compares stacks throughout the warm-up, until every thread is blocked. */
    private static void checkBlocked(List<Thread> threads) throws Exception {
        int compared = 0;
        for (Thread thread : threads) {
            String stack = null;
            for (int same = 0; same < 20; compared++) {
                String last = stack;
                stack = compare(thread);
                boolean waits = thread.getState() != Thread.State.RUNNABLE || ("" + stack).contains("ccept");
                same = waits && stack != null && stack.equals(last) ? same + 1 : 0;
                Thread.sleep(1);
            }
        }
        Class.forName("walker.Blocked$Late");
        System.gc();
        for (Thread thread : threads) {
            if (compare(thread) == null) {
                fail(thread.getName() + " has no stack");
            }
        }
        if (Probe.walksOnPrefix() == 0) {
            fail("a deep stack was walked whole each time");
        }
        System.out.printf("  %d stacks of waiting threads compared%n", compared + threads.size());
    }

    /** Some damage cannot be told from another true stack, such as a bytecode pointer that moved a little. */
    private static void checkDamagedStacks(List<Thread> threads) {
        int walks = 300;
        for (Thread thread : threads) {
            int refusedPercent = Probe.walkDamaged(thread, walks);
            if (refusedPercent < 50) {
                fail(thread.getName() + ": " + refusedPercent + "% of the damaged stacks were refused");
            }
        }
        System.out.printf("  %d damaged stacks survived%n", walks * threads.size());
    }

    private static void checkMissingExports() {
        int refusals = Probe.hideExports();
        if (refusals < 40) {
            fail("a missing export was not refused");
        }
        System.out.printf("  %d missing exports refused%n", refusals);
    }

    private static void checkEachInstruction(int instructions) throws InterruptedException {
        List<String> stacks = new ArrayList<>();
        start("stepped", () -> stacks.addAll(Steps.stacks(instructions, WalkerTest::fail))).join();
        for (String stack : stacks) {
            if (!isPossible(stack)) {
                fail("an impossible stack at a step:\n" + stack);
            }
        }
        if (stacks.size() < 100) {
            fail("stepping found only " + stacks.size() + " stacks");
        }
        System.out.printf("  %d distinct stacks at single steps%n", stacks.size());
    }

    private static void checkRunning(int stacks) {
        Map<String, Graph.Work> cases = Graph.cases();
        busyWith = cases.get("virtual");
        Thread thread = start("busy", () -> {
            while (true) {
                busyWith.run();
            }
        });
        int each = stacks / cases.size();
        StringBuilder report = new StringBuilder();
        for (Map.Entry<String, Graph.Work> entry : cases.entrySet()) {
            busyWith = entry.getValue();
            int missed = 0;
            for (int i = 0; i < each; i++) {
                LockSupport.parkNanos(20_000);
                if (i % 8 == 0) {
                    compare(thread);
                }
                String stack = Probe.interrupt(thread);
                if (stack.startsWith("!")) {
                    missed++;
                } else if (!stack.isEmpty() && !isPossible(stack)) {
                    fail("an impossible stack:\n" + stack);
                }
            }
            report.append(String.format(" %s %d", entry.getKey(), missed));
            // While an exception unwinds a frame, its return address is in a register, and an overflow does
            // little else.
            double allowed = entry.getKey().equals("overflow") ? 0.1 : 0.01;
            if (missed > each * allowed + 5 * Math.sqrt(each * allowed)) {
                fail(entry.getKey() + ": " + missed + " of " + each + " stacks are unknown");
            }
        }
        System.out.printf(
            "  %d stacks of a running thread, %d of them compared; unknown:%s%n", stacks, stacks / 8, report);
    }

    /** Whether the stack agrees with the call graph of {@link Graph}. */
    private static boolean isPossible(String stack) {
        String[] frames = stack.split("\n");
        List<String> ours = new ArrayList<>();
        int starters = 0; // no stream here: the JIT would inline it into the workload's own streams
        for (String frame : frames) {
            starters += frame.startsWith("walker.WalkerTest.") ? 1 : 0;
            String method = frame.substring(0, frame.indexOf('('));
            String name = method.substring(method.lastIndexOf('.') + 1);
            if (method.startsWith("walker.Graph") && name.matches("[a-z]+\\d")) {
                ours.add(0, name);
            }
        }
        for (int i = 0; i < ours.size(); i++) {
            if (!ours.get(i).equals(ours.get(0).replaceAll("\\d", "") + i)) {
                return false;
            }
        }
        return frames[frames.length - 1].startsWith("java.lang.Thread.run(")
            && (ours.isEmpty() || starters == 2);
    }
}
