import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;

/** Helps the servers that have a JVM to themselves. Their clients and {@link Downstream} are in another. */
final class Standalone {
    private Standalone() {}

    /** Tells the test that the server is up. The port is 0 if it has none. */
    static void announce(int port) {
        System.out.println("ready on port " + port);
    }

    /** Sends {@link Downstream} nothing, and waits for its answer. */
    static void callDownstream() throws IOException {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(Loopback.ADDRESS, Integer.getInteger("downstream.port")));
            socket.getInputStream().read();
        }
    }
}
