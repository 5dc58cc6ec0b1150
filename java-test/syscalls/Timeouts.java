import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;

/** Waits that only their timeout ends. Each returns the milliseconds that it took. */
final class Timeouts {
    private Timeouts() {}

    static long accept(int ms) throws Exception {
        try (ServerSocket server = listen()) {
            server.setSoTimeout(ms);
            return untilTimeout(server::accept);
        }
    }

    /** Once the server's backlog is full, the kernel leaves further attempts unanswered. */
    static long connect(int ms) throws Exception {
        List<Socket> keptOpen = new ArrayList<>();
        try (ServerSocket server = listen()) {
            return untilTimeout(() -> {
                Socket socket = new Socket();
                keptOpen.add(socket);
                socket.connect(server.getLocalSocketAddress(), ms);
            });
        }
    }

    static long select(int ms) throws Exception {
        try (Selector selector = Selector.open()) {
            return untilTimeout(() -> timeOutIfNone(selector.select(ms)));
        }
    }

    static long epollWait(int ms) throws Exception {
        return untilTimeout(() -> timeOutIfNone(Natives.epollWait(ms)));
    }

    private static void timeOutIfNone(int events) throws SocketTimeoutException {
        if (events == 0) {
            throw new SocketTimeoutException();
        }
    }

    private static ServerSocket listen() throws Exception {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }

    private static long untilTimeout(Threads.Body attempt) throws Exception {
        while (true) {
            long start = System.nanoTime();
            try {
                attempt.run();
            } catch (SocketTimeoutException e) {
                return (System.nanoTime() - start) / Threads.MS;
            }
        }
    }
}
