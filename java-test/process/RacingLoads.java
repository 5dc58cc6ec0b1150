/** Loads the agent from several threads at once, as callers of the DiagnosticCommand bean can. */
final class RacingLoads {
    static {
        System.loadLibrary("natives");
    }

    private RacingLoads() {}

    /** Returns how many JVMTI environments the agent asked for. Each load starts a recording. */
    static int load(String library, int count) throws InterruptedException {
        JvmtiRequests.beginCounting(200); // so that the loads overlap there
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            String options = "name=r" + i + ",filter=^main,file=r" + i + ".collapsed,reply=reply" + i;
            threads[i] = Threads.start("loader-" + i, () -> attach(library, options));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return JvmtiRequests.count();
    }

    private static native void attach(String library, String options);
}
