/** Counts how often native code asks the JVM for a JVMTI environment, and what it asks of JVMTI. */
final class JvmtiRequests {
    static {
        System.loadLibrary("natives");
    }

    private JvmtiRequests() {}

    /** Also makes each request take so long. */
    static native void beginCounting(int delayMs);

    static native int count();

    static native void beginCountingMethodLookups();

    /** How often any agent has asked JVMTI for the name or class of a jmethodID. */
    static native int methodLookups();
}
