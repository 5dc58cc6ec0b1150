import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Pools whose stacks are hard to walk, until the JVM ends. They nap between bursts, to leave the cores to
 * others. Each method returns once its threads are in their loops.
 */
final class HardStacks {
    private static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    private static final MethodHandle TARGET = SITE.dynamicInvoker();
    private static final Lock LOCK = new ReentrantLock();
    private static final Lock MEDLEY = new ReentrantLock();

    private interface Loop {
        void run(CountDownLatch entered) throws Exception;
    }

    private HardStacks() {}

    /** Exceptions, method handles, reflection, stubs and stack overflows. */
    static void medley(String pool, int count) throws InterruptedException {
        start(pool, count, HardStacks::playMedley);
    }

    /** Stops the medley's allocations, so that the heap can be measured. */
    static void pauseMedley() {
        MEDLEY.lock();
    }

    static void resumeMedley() {
        MEDLEY.unlock();
    }

    /** Runs and waits in compiled code that is thrown away again and again. */
    static void deoptimize(String pool, int count) throws InterruptedException {
        start(pool, count, HardStacks::callChangingTarget);
        Threads.start("retargeter", () -> {
            for (int i = 0;; i++) {
                Thread.sleep(100);
                SITE.setTarget(MethodHandles.constant(int.class, i));
            }
        });
    }

    static void allocateNatively(String pool, int count) throws InterruptedException {
        start(pool, count, HardStacks::allocateForever);
    }

    /** Owners that run and owners that wait, of a monitor and of a lock. */
    static void contend(String pool, int count) throws InterruptedException {
        start(pool, count, HardStacks::contendForever);
    }

    /** Retransforms classes that every thread has on its stack, and the one with the hooked native method. */
    static void retransform() {
        Class<?>[] classes = {
            Thread.class, Threads.class, LockSupport.class, HardStacks.class, GroundTruth.class};
        Threads.start("retransformer", () -> {
            for (int i = 0;; i++) {
                Natives.retransform(classes[i % classes.length]);
                Thread.sleep(100);
            }
        });
    }

    private static void playMedley(CountDownLatch entered) throws InterruptedException {
        entered.countDown();
        while (true) {
            MEDLEY.lock();
            walker.Medley.play();
            MEDLEY.unlock();
            Thread.sleep(10);
        }
    }

    private static void callChangingTarget(CountDownLatch entered) {
        entered.countDown();
        while (true) {
            for (int i = 0; i < 1000; i++) {
                callTarget(i == 0);
            }
        }
    }

    private static void callTarget(boolean nap) {
        try {
            Threads.sink += (int) TARGET.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        LockSupport.parkNanos(nap ? 3 * Threads.MS : 0);
    }

    private static void allocateForever(CountDownLatch entered) {
        entered.countDown();
        while (true) {
            Natives.mallocAndFree(3_000);
            Natives.usleep(2);
        }
    }

    private static void contendForever(CountDownLatch entered) throws InterruptedException {
        entered.countDown();
        while (true) {
            synchronized (SITE) {
                Threads.compute(20_000);
                Thread.sleep(2);
            }
            LOCK.lock();
            try {
                Threads.compute(20_000);
                Thread.sleep(2);
            } finally {
                LOCK.unlock();
            }
        }
    }

    private static void start(String pool, int count, Loop loop) throws InterruptedException {
        CountDownLatch entered = new CountDownLatch(count);
        for (int i = 1; i <= count; i++) {
            Threads.start(pool + "-" + i, () -> loop.run(entered));
        }
        entered.await();
    }
}
