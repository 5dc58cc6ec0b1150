import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Numbers the requests of {@link Colours} and {@link EndlessRequests}, and can hold new ones back. */
final class Traffic {
    private static final AtomicInteger SERIALS = new AtomicInteger();
    private static final ReadWriteLock GATE = new ReentrantReadWriteLock(true);

    private Traffic() {}

    /** The last digit is the kind, so that a trace id shows which other labels are right. */
    static int nextNumber(int kind) {
        return 10 * SERIALS.incrementAndGet() + kind;
    }

    static void admit(Threads.Body request) throws Exception {
        GATE.readLock().lock();
        try {
            request.run();
        } finally {
            GATE.readLock().unlock();
        }
    }

    /** Returns once the requests that were admitted have ended. */
    static void pause() {
        GATE.writeLock().lock();
    }

    static void resume() {
        GATE.writeLock().unlock();
    }
}
