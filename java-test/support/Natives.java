/** What Java cannot do by itself. The code is in tests/jvm/natives/. */
final class Natives {
    static {
        String copy = System.getProperty("natives.copy");
        if (copy == null) {
            System.loadLibrary("natives");
        } else {
            System.load(copy);
        }
    }

    private Natives() {}

    /** Sleeps instead if rounds is negative, for so many microseconds. */
    static native void compute(int rounds);

    static native void mallocAndFree(int rounds);

    /** Loads ./tls-1.so and so on, uses their thread-local storage, and unloads them. */
    static native void loadLibraries(int count);

    /**
     * Computes, and sends itself the signal both as a foreign one and as a late one of the agent's. Returns
     * how often errno changed.
     */
    static native int watchErrno(int signal);

    /** Begins its wait anew whenever it is interrupted, as careless event loops do. */
    static native int epollWait(int ms);

    /** Each returns 0, or -1 if it was interrupted. */
    static native int poll(int ms);

    static native int usleep(int ms);

    /** The number of kinds of system call that the next two can wait in. */
    static native int waitKinds();

    /** Waits for about so many microseconds. False if it was interrupted. */
    static native boolean waitIn(int kind, int micros);

    /**
     * Waits, and gets the sampling signal as if it were late, together with the other signal unless that is
     * 0. Returns the call's name, and "timed out", "interrupted" or what else went wrong.
     */
    static native String waitAndGetSignals(int kind, int samplingSignal, int otherSignal);

    /** The same with SIGSEGV blocked, and no other signal. */
    static native String waitWithFaultsBlocked(int kind, int samplingSignal);

    /** Of the first instructions of libc's syscall(2). */
    static native int hashOfSyscallCode();

    /** Calls C's exit, as a host program does that never destroys its JVM. */
    static native void exit(int code);

    /** Forks a child that calls C's exit at once. Returns the child's exit code. */
    static native int forkAndExit(int code);

    static native void callBack(Runnable body);

    /** Starts a native thread that attaches under name, runs body and detaches, times times; waits for it. */
    static native void visit(String name, Runnable body, int times);

    /**
     * Returns once the JavaVM has another table of functions, or ./missed exists. From then on, the exit of
     * the process attaches a thread, as a library's destructor may.
     */
    static native void awaitNewTable();

    /** The bytes that malloc has handed out and not got back. */
    static native long mallocBytes();

    /** Gives malloc's free pages back to the kernel. */
    static native void trimMalloc();

    static native void retransform(Class<?> loaded);

    static native void redefine(Class<?> loaded, byte[] classFile);

    /** In the calling thread. */
    static native void blockSignal(int signal);

    /** Installs a handler for SIGSEGV that calls the JVM's directly, and not the one that it replaces. */
    static native void replaceFaultHandler();

    /** Installs a handler for SIGSEGV that calls the one that it replaces, as other profilers do. */
    static native void chainFaultHandler();

    /** Whether the installed handler for SIGSEGV is one of those two. */
    static native boolean faultHandlerIsInFront();

    /** Makes the JVM fault on purpose: its interpreter finds a null reference by SIGSEGV. */
    static String dereferenceNull() {
        int[][] arrays = new int[1][];
        try {
            return "length " + arrays[0].length;
        } catch (NullPointerException e) {
            return "caught";
        }
    }

    /** Replaces the signal's handler with one that counts what raiseSignal sends. */
    static native void handleSignal(int signal);

    /** The same, with a handler that blocks all other signals while it runs. */
    static native void handleSignalWithAllBlocked(int signal);

    /** Sends the signal to the calling thread, times times. Returns how many of them our handler got. */
    static native int raiseSignal(int signal, int times);
}
