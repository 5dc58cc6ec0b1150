import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.server.ServerCnxn;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ServerConfig;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;
import org.apache.zookeeper.server.auth.AuthenticationProvider;

/** A standalone ZooKeeper on loopback, with an authentication provider that is slow. */
public final class ZooKeeperNode extends ZooKeeperServerMain {
    static final String SCHEME = "directory";

    private ZooKeeperNode() {}

    public static void main(String[] args) {
        System.setProperty("zookeeper.admin.enableServer", "false");
        System.setProperty("zookeeper.authProvider.1", DirectoryLogin.class.getName());
        try {
            new ZooKeeperNode().runFromConfig(new Config());
        } catch (IOException | AdminServerException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    protected void serverStarted() {
        Threads.runOrHalt(() -> {
            Method factory = ZooKeeperServerMain.class.getDeclaredMethod("getCnxnFactory");
            factory.setAccessible(true);
            Standalone.announce(((ServerCnxnFactory) factory.invoke(this)).getLocalPort());
        });
    }

    /** A configuration file cannot ask for any free port. */
    private static final class Config extends ServerConfig {
        Config() {
            clientPortAddress = new InetSocketAddress(Loopback.ADDRESS, 0);
            dataDir = new File("zookeeper-data");
            dataLogDir = dataDir;
        }
    }

    /** Asks a slow directory service about each login. */
    public static final class DirectoryLogin implements AuthenticationProvider {
        public DirectoryLogin() {}

        @Override
        public KeeperException.Code handleAuthentication(ServerCnxn connection, byte[] credentials) {
            try {
                Standalone.callDownstream();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return KeeperException.Code.OK;
        }

        @Override
        public String getScheme() {
            return SCHEME;
        }

        @Override
        public boolean matches(String id, String acl) {
            return id.equals(acl);
        }

        @Override
        public boolean isAuthenticated() {
            return true;
        }

        @Override
        public boolean isValid(String id) {
            return true;
        }
    }
}
