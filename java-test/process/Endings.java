/** Ways to end a JVM that send no VMDeath event. */
final class Endings {
    private Endings() {}

    static void exitNatively(int code) {
        System.out.println("= exiting");
        Natives.exit(code);
    }

    /** Other threads keep asking for safepoints, as they do when the heap is full. */
    static void runOutOfMemoryAmidCollections() throws InterruptedException {
        System.out.println("= running out");
        for (int i = 0; i < 4; i++) {
            Thread thread = new Thread(Endings::collectForever, "collector-" + i);
            thread.setDaemon(true);
            thread.start();
        }
        Thread.sleep(200);
        catchOutOfMemoryError();
    }

    static String catchOutOfMemoryError() {
        try {
            return "allocated " + new long[1 << 30].length;
        } catch (OutOfMemoryError e) {
            return "caught";
        }
    }

    private static void collectForever() {
        while (true) {
            System.gc();
        }
    }
}
