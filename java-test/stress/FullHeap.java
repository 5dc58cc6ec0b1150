import java.io.File;
import java.io.RandomAccessFile;

/** Keeps the heap full for a while. */
final class FullHeap {
    private static Object[] hoard;

    private FullHeap() {}

    /**
     * In the background: fills the heap, writes a byte to the file "full", waits until that file has a second
     * byte, frees the heap, and makes the file "freed".
     */
    static void fillForAWhile() throws Exception {
        fillWithin(3600);
    }

    /** Stops filling after that time, since some collectors struggle for minutes before they refuse. */
    static void fillWithin(int seconds) throws Exception {
        long deadlineNs = System.nanoTime() + seconds * 1000 * Threads.MS;
        // While the heap is full, no file can be opened and no call can be linked.
        RandomAccessFile full = new RandomAccessFile("full", "rw");
        full.write('x');
        full.setLength(full.length() - 1);
        Threads.start("hoarder", () -> {
            Thread.sleep(200);
            fill(deadlineNs);
            full.write('x');
            while (full.length() < 2) {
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

    private static void fill(long deadlineNs) throws InterruptedException {
        pause();
        for (int size = 4096; size >= 1; size /= 4) {
            try {
                while (System.nanoTime() < deadlineNs) {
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
