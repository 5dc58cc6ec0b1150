/** Threads that give a profiler something new to remember all the time, until the JVM ends. */
final class Endless {
    private Endless() {}

    /** Each name is a new pool too. */
    static void names(String prefix) {
        Threads.awaitBlocked(Threads.start(prefix, () -> {
            for (long i = 0;; i++) {
                Thread.currentThread().setName(prefix + "-" + i + "-task-1");
                Thread.sleep(2);
            }
        }));
    }

    static void classes(String name) {
        Threads.awaitBlocked(Threads.start(name, () -> Addons.visitNew(Integer.MAX_VALUE)));
    }
}
