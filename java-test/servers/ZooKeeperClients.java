import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

/** The clients of {@link ZooKeeperNode}. */
final class ZooKeeperClients {
    private static final int SESSION_TIMEOUT_MS = 30_000;
    private static final List<ZooKeeper> SESSIONS = new ArrayList<>();

    private ZooKeeperClients() {}

    /** Each session writes one node, and then stays connected. */
    static void connect(int port, int count) throws Exception {
        for (int i = 0; i < count; i++) {
            CountDownLatch connected = new CountDownLatch(1);
            ZooKeeper session = new ZooKeeper(Loopback.ADDRESS + ":" + port, SESSION_TIMEOUT_MS, event -> {
                if (event.getState() == KeeperState.SyncConnected) {
                    connected.countDown();
                }
            });
            connected.await();
            session.create("/client-" + i, new byte[8], ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
            SESSIONS.add(session);
        }
    }

    /** Each session logs in again and again. Returns once each has done so. */
    static void keepLoggingIn() throws InterruptedException {
        CountDownLatch loggedIn = new CountDownLatch(SESSIONS.size());
        for (ZooKeeper session : SESSIONS) {
            Threads.start("client", () -> {
                logIn(session);
                loggedIn.countDown();
                while (true) {
                    logIn(session);
                }
            });
        }
        loggedIn.await();
    }

    private static void logIn(ZooKeeper session) throws Exception {
        session.addAuthInfo(ZooKeeperNode.SCHEME, new byte[8]);
        session.exists("/", false); // is answered after the login
    }
}
