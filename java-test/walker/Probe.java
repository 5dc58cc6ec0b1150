package walker;

/** The natives of tests/walker/, where probe.h says how a stack is spelled. One thread may use them. */
final class Probe {
    private Probe() {}

    /** Our walk from outside, of a thread that is blocked. */
    static native String walk(Thread thread);

    /** How many of those walks reused the lower frames of the one before. */
    static native int walksOnBase();

    /** Our walk from a signal handler. */
    static native String interrupt(Thread thread);

    /** From now on the caller walks its stack at each instruction, for so many at most. */
    static native void beginSteps(Thread self, int most);

    /** Returns how many stacks were found that no earlier step had. */
    static native int endSteps();

    static native String stepped(int index);

    /** Whether that stack has lost two frames or more in one instruction. */
    static native boolean leapt(int index);

    /** JVMTI's. */
    static native String getStackTrace(Thread thread);

    static native void suspend(Thread thread, boolean suspend);

    /**
     * Damages a word of a waiting thread's stack for each walk. The percentage refused; negative on a crash.
     */
    static native int walkDamaged(Thread thread, int walks);

    /**
     * Learns the layouts without each thing that the JVM exports. How often that was refused; negative on a
     * fault.
     */
    static native int hideExports();
}
