/** Makes the JVM pause. */
final class Pauses {
    private static Object liveData;

    private Pauses() {}

    static void collect(int times) {
        for (int i = 0; i < 200_000; i++) {
            liveData = new Object[] {liveData};
        }
        for (int i = 0; i < times; i++) {
            System.gc();
        }
    }

    /** Each dump is a safepoint. */
    static void dumpThreads(int times) {
        for (int i = 0; i < times; i++) {
            Thread.getAllStackTraces();
        }
    }
}
