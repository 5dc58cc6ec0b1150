import java.io.File;

/** Leaves no room in the heap for a while. */
final class FullHeap {
    private static Object[] hoard;

    private FullHeap() {}

    /** In the background: fills the heap, makes the file "full", awaits that file, and makes "freed". */
    static void fillUntilFile(String name) {
        Threads.start("hoarder", () -> {
            File full = new File("full");
            File signal = new File(name);
            // While the heap is full, no class can be loaded and no call can be linked.
            new File("filling").createNewFile();
            full.exists();
            signal.exists();
            Thread.sleep(200);
            fill();
            full.createNewFile();
            while (!signal.exists()) {
                pause();
            }
            hoard = null;
            new File("freed").createNewFile();
        });
    }

    /** Some JDKs allocate in Thread.sleep. */
    private static void pause() throws InterruptedException {
        synchronized (FullHeap.class) {
            FullHeap.class.wait(10);
        }
    }

    private static void fill() throws InterruptedException {
        pause();
        for (int size = 4096; size >= 1; size /= 4) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = hoard;
                    hoard = link;
                }
            } catch (OutOfMemoryError expected) {
                // Smaller pieces may still fit.
            }
        }
    }
}
