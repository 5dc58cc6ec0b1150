/** Counts how often native code asks the JVM for a JVMTI environment. */
final class JvmtiRequests {
    static {
        System.loadLibrary("natives");
    }

    private JvmtiRequests() {}

    static native void beginCounting();

    static native int count();
}
