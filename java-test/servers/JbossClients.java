import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;

/** The clients of {@link JbossExecutor}. */
final class JbossClients {
    private JbossClients() {}

    /** Each client makes one request after another. Returns once each has had an answer. */
    static void keepRequesting(int port, int count) throws InterruptedException {
        CountDownLatch answered = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            Threads.start("client", () -> {
                request(port);
                answered.countDown();
                while (true) {
                    request(port);
                }
            });
        }
        answered.await();
    }

    private static void request(int port) throws IOException {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(Loopback.ADDRESS, port));
            socket.getInputStream().read();
        }
    }
}
