import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;

/** Waiting threads whose names are awkward, or change. */
final class Names {
    private static final String[] HOSTILE = {"odd semi;colon", "odd new\nline", "odd \t\r\u001b[2J",
        "odd nul\0after", "odd \ud83d\ude00 caf\u00e9", "odd lone \ud83d half", "odd <b>&\"'", "odd ] 7",
        "odd %s%n", "", "odd " + String.join("", Collections.nCopies(30_000, "\u20ac"))};
    private static final Map<String, Names> BY_NAME = new HashMap<>();

    private final BlockingQueue<Runnable> orders = new LinkedBlockingQueue<>();
    private final Thread thread;

    private Names(String name) {
        thread = Threads.start(name, () -> {
            while (true) {
                orders.take().run();
            }
        });
    }

    /** Returns how many. Their names are empty or begin with "odd". */
    static int startHostile() {
        for (String name : HOSTILE) {
            Threads.startParked(name);
        }
        return HOSTILE.length;
    }

    static void start(String name) {
        Names named = new Names(name);
        BY_NAME.put(name, named);
        Threads.awaitBlocked(named.thread);
    }

    static void renameByOther(String from, String to) {
        move(from, to).thread.setName(to);
    }

    static void renameBySelf(String from, String to) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        move(from, to).orders.add(() -> {
            Thread.currentThread().setName(to);
            done.countDown();
        });
        done.await();
    }

    private static Names move(String from, String to) {
        Names named = BY_NAME.remove(from);
        BY_NAME.put(to, named);
        return named;
    }

    /** Each rename races with the new thread's start event. */
    static void renameAfterStart(String fromPool, String toPool, int count) {
        for (int i = 1; i <= count; i++) {
            String to = toPool + "-" + i;
            Thread thread = Threads.start(fromPool + "-" + i, Threads::parkForever);
            Threads.compute(i * 500);
            thread.setName(to);
            Threads.awaitBlocked(thread);
        }
    }
}
