import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * For scripts/limits.sh: threads that are extreme in one way. Prints a line when all run, and ends with
 * stdin.
 */
public class Limits {
    private static CountDownLatch started;

    /** threads, depth, stacks or names; the number of threads; and the depth or the length of a name. */
    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        int size = Integer.parseInt(args[2]);
        started = new CountDownLatch(count);
        String padding = args[0].equals("names") ? new String(new char[size]).replace('\0', 'n') : "";
        long stackBytes = args[0].equals("depth") ? 64 << 20 : 256 << 10;
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(null, task(args[0], size), "limit-" + padding + i, stackBytes);
            thread.setDaemon(true);
            thread.start();
        }
        started.await();
        System.out.println("ready");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }

    private static Runnable task(String kind, int size) throws ReflectiveOperationException {
        if (kind.equals("names")) // the script writes this class
            return (Runnable) Class.forName("LongName").getConstructor().newInstance();
        return kind.equals("stacks") ? () -> wander(size) : () -> descend(size);
    }

    public static void waitForever() {
        started.countDown();
        while (true) LockSupport.park();
    }

    private static void descend(int depth) {
        if (depth > 0)
            descend(depth - 1);
        else
            waitForever();
    }

    private static void wander(int depth) {
        started.countDown();
        while (true) left(ThreadLocalRandom.current().nextLong(), depth);
    }

    /** Each bit of the path chooses a frame, so nearly every wait has a stack of its own. */
    private static void left(long path, int depth) {
        if (depth == 0)
            LockSupport.parkNanos(10_000_000);
        else if ((path & 1) == 0)
            left(path >>> 1, depth - 1);
        else
            right(path >>> 1, depth - 1);
    }

    private static void right(long path, int depth) {
        left(path, depth);
    }
}
