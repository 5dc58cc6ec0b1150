import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;

/** An HTTP client for the servers in this JVM. */
final class Loopback {
    static final String ADDRESS = "127.0.0.1";

    private Loopback() {}

    /** Throws unless the request succeeds. */
    static void fetch(int port, String path) throws IOException {
        URI page = URI.create("http://" + ADDRESS + ":" + port + path);
        try (InputStream in = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            while (in.read() >= 0) {
                continue;
            }
        }
    }

    /** Makes a request whose handler gets {@link Stuck}, and returns once it is. */
    static void stick(int port) throws InterruptedException {
        Threads.start("client", () -> fetch(port, "/"));
        Stuck.await();
    }
}
