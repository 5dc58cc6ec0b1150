import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Owners that take an awaited lock in one method, between two others that hold other monitors. The waiters
 * wait in another class, so only the owner's frames can tell which method it was.
 */
final class Takers {
    private static final Object CONSTANT = new Object();
    private static final Lock EXPLICIT = new ReentrantLock();
    private static final Lock OTHER = new ReentrantLock();

    private final Object outer = new Object();
    private final Object inner = new Object();
    private final Object field = new Object();
    private CountDownLatch held;
    private boolean runs;

    private static final class Waiter {
        static void enter(Object monitor) {
            synchronized (monitor) {
                Threads.sink++;
            }
        }
    }

    private Takers() {}

    /** The tests keep the compilers from inlining this, so that its callers stay compiled. */
    private void stay() {
        if (held == null) {
            return;
        }
        held.countDown();
        while (runs) {
            Threads.compute(50_000);
        }
        Threads.parkForever();
    }

    private void holdInner() {
        synchronized (inner) {
            stay();
        }
    }

    private synchronized void takeAgain() {
        holdInner();
    }

    private synchronized void takeThis() {
        takeAgain();
    }

    private static synchronized void takeClass(Takers takers) {
        takers.holdInner();
    }

    private void takeConstant() {
        synchronized (CONSTANT) {
            holdInner();
        }
    }

    private void takeField() {
        synchronized (this) {
            synchronized (field) {
                holdInner();
            }
        }
    }

    private static void begin() {
        EXPLICIT.lock();
    }

    private void takeLock() {
        begin();
        OTHER.lock();
        try {
            holdInner();
        } finally {
            OTHER.unlock();
            EXPLICIT.unlock();
        }
    }

    /** Not inlined either, or only the loop that warms it up might be compiled. */
    private void holdOuter(int kind) {
        synchronized (outer) {
            if (kind == 0) {
                takeThis();
            } else if (kind == 1) {
                takeClass(this);
            } else if (kind == 2) {
                takeConstant();
            } else if (kind == 3) {
                takeField();
            } else {
                takeLock();
            }
        }
    }

    private void contend(String name, int kind, Threads.Body wait) throws InterruptedException {
        held = new CountDownLatch(1);
        Threads.start(runs ? "w-owner" : "owner", () -> holdOuter(kind));
        held.await();
        Threads.awaitBlocked(Threads.start(name, wait));
    }

    static void contendForEachKind() throws InterruptedException {
        // Loading another synchronizer later would discard the compiled code that calls lock().
        new CountDownLatch(1).countDown();
        Takers warm = new Takers();
        for (int i = 0; i < 100_000; i++) {
            warm.holdOuter(i % 5);
        }
        Takers self = new Takers();
        self.contend("w-this", 0, () -> Waiter.enter(self));
        new Takers().contend("w-class", 1, () -> Waiter.enter(Takers.class));
        new Takers().contend("w-constant", 2, () -> Waiter.enter(CONSTANT));
        Takers withField = new Takers();
        withField.contend("w-field", 3, () -> Waiter.enter(withField.field));
        new Takers().contend("w-lock", 4, EXPLICIT::lock);
        Takers running = new Takers();
        running.runs = true;
        running.contend("w-running", 3, () -> Waiter.enter(running.field));
    }
}
