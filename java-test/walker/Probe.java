package walker;

/**
 * The native methods in tests/walker/, where probe.h gives the format of a stack. For one thread at a time.
 */
final class Probe {
    private Probe() {}

    /** Our walk from outside, of a thread that is blocked. */
    static native String walk(Thread thread);

    /** How many of those walks reused the lower frames of the one before. */
    static native int walksOnPrefix();

    /** Our walk from a signal handler. */
    static native String interrupt(Thread thread);

    /** From now on the caller walks its own stack at each instruction, for maxSteps instructions at most. */
    static native void beginSteps(Thread self, int maxSteps);

    /** Returns how many stacks were found that no earlier step had. */
    static native int endSteps();

    static native String stepped(int index);

    /** Whether that stack has lost two frames or more in one instruction. */
    static native boolean lostFrames(int index);

    /** The stack as JVMTI reports it. */
    static native String getStackTrace(Thread thread);

    static native void suspend(Thread thread, boolean suspend);

    /**
     * Damages a word of a waiting thread's stack for each walk. Returns the percentage of walks that refused
     * the stack, or a negative number after a crash.
     */
    static native int walkDamaged(Thread thread, int walks);

    /**
     * Initialises the layouts once without each entry that the JVM exports. Returns how often that was
     * refused, or a negative number if a layout was wrong.
     */
    static native int hideExports();

    /** Whether the code epoch changes when a library loads just as virtual threads stop being followed. */
    static native boolean epochSeesOppositeChanges();
}
