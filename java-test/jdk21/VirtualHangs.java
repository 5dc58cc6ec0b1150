/** Deadlocks of virtual threads. */
final class VirtualHangs {
    private VirtualHangs() {}

    private static Thread start(String name, Threads.Body body) {
        return Thread.ofVirtual().name(name).start(() -> Threads.runOrHalt(body));
    }

    /** Before JDK 24 the monitors pin two carriers, so the scheduler needs three. */
    public static void cycles() throws Exception {
        Hangs.lockCycle(VirtualHangs::start, "h-lock", 2);
        Hangs.monitorCycle(VirtualHangs::start, "h-monitor-1", "out-monitor");
    }
}
