/** Makes {@link Peers} and {@link TwoPeers} start virtual threads. */
final class VirtualPeers {
    private VirtualPeers() {}

    static void unmounted() {
        Peers.starter = Virtual::start;
    }

    /** A native frame pins a thread on every JDK. */
    static void pinned() {
        Peers.starter =
            (name, body) -> Virtual.start(name, () -> Natives.callBack(() -> Threads.runOrHalt(body)));
    }
}
