/** Timed pools that mostly run. Each method adds one to the window. */
final class Work {
    private static Object[] liveData;
    private static volatile long collectingNs;

    private Work() {}

    static void spin(String pool, int count) {
        warmUp();
        Window.addPool(pool, count,
            ()
                -> Threads.spinUntil(Threads.inAbout(6 * Threads.MS)),
            () -> Threads.spinUntil(Threads.inAbout(2 * Threads.MS)));
    }

    /**
     * One thread that crosses between Java and native code every few microseconds. With naps, the native
     * call blocks now and then, as a read does.
     */
    static void javaAndNative(String pool, int naps) {
        warmUp();
        Natives.compute(1);
        int[] calls = {0};
        Threads.Body nativeSide = () -> Natives.compute(naps > 0 && ++calls[0] % 100 == 0 ? -700 : 4_000);
        Window.addPool(pool, 1, () -> Threads.compute(4_000), nativeSide);
    }

    private static void warmUp() {
        for (int i = 0; i < 20_000; i++) {
            Threads.compute(100);
        }
    }

    /** Keeps the JVM in full collections for most of the window. */
    static void collectGarbage() {
        for (int i = 0; i < 1_000_000; i++) {
            liveData = new Object[] {liveData};
        }
        Window.addThread(() -> {
            while (!Window.isOver()) {
                long start = System.nanoTime();
                System.gc();
                long pause = System.nanoTime() - start;
                collectingNs += pause;
                Threads.parkUntil(System.nanoTime() + pause / 4);
            }
        });
    }

    static long collectingNs() {
        return collectingNs;
    }
}
