package walker;

/** The natives of tests/walker/probe.c, which says how a stack is spelled. One thread may use them. */
final class Probe {
    private Probe() {}

    /** Our walk from outside, of a thread that is blocked. */
    static native String walk(Thread thread);

    /** How many of those walks reused the lower frames of the one before. */
    static native int walksOnBase();

    /** Our walk from a signal handler. */
    static native String interrupt(Thread thread);

    /** JVMTI's. */
    static native String getStackTrace(Thread thread);

    static native void suspend(Thread thread, boolean suspend);

    /**
     * Damages a word of a waiting thread's stack for each walk. The percentage refused; negative on a crash.
     */
    static native int walkDamaged(Thread thread, int walks);
}
