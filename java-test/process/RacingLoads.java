/** Loads the agent from several threads at once, as callers of the DiagnosticCommand bean can. */
final class RacingLoads {
    static {
        System.loadLibrary("natives");
    }

    private RacingLoads() {}

    /** Returns how many JVMTI environments the agent asked for. Each load starts a recording. */
    static int load(String library, int count) throws InterruptedException {
        slowDownRequests();
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            String options = "name=r" + i + ",filter=^main,file=r" + i + ".collapsed,reply=reply" + i;
            threads[i] = Threads.start("loader-" + i, () -> attach(library, options));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return requests();
    }

    /** Makes each request for JVMTI take 200 ms, so that the loads overlap there. */
    private static native void slowDownRequests();

    private static native int requests();

    private static native void attach(String library, String options);
}
