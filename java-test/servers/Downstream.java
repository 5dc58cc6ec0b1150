import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** A slow service on loopback: it closes each connection after a while. */
final class Downstream {
    private static final ScheduledExecutorService TIMER =
        Executors.newSingleThreadScheduledExecutor(JdkPools.named("downstream"));

    private static volatile InetSocketAddress address;
    private static volatile int meanDelayMs;

    private Downstream() {}

    static void start() throws IOException {
        ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        address = (InetSocketAddress) server.getLocalSocketAddress();
        Threads.start("downstream", () -> {
            while (true) {
                later(server.accept()::close);
            }
        });
    }

    static int port() {
        return address.getPort();
    }

    static Socket connect() throws IOException {
        Socket socket = new Socket(Proxy.NO_PROXY);
        socket.connect(address);
        return socket;
    }

    static void setMeanDelay(int ms) {
        meanDelayMs = ms;
    }

    /** Random lengths keep threads out of step. */
    static long delayMs() {
        return ThreadLocalRandom.current().nextLong(meanDelayMs * 3 / 4, meanDelayMs * 5 / 4);
    }

    static void later(Threads.Body body) {
        TIMER.schedule(() -> Threads.runOrHalt(body), delayMs(), TimeUnit.MILLISECONDS);
    }
}
