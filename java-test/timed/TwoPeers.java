import java.io.IOException;
import java.io.InputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicLong;

/** Threads that call a slow and a fast server from one line of code, and time both. */
final class TwoPeers {
    private static final int[] MEAN_MS = {60, 20};
    private static final int CALLS_TO_COMPILE = 8_000;
    private static final ServerSocket[] SERVERS = new ServerSocket[2];
    private static final AtomicLong[] SPENT_NS = {new AtomicLong(), new AtomicLong()};

    static volatile byte[] garbage;

    private TwoPeers() {}

    /**
     * Adds the threads to the window. With "reconnect", each call has a new connection, so that the two
     * servers take turns at one descriptor.
     */
    static void add(int count, String connections) throws Exception {
        startServers();
        Peers.starter.apply("warm-up", TwoPeers::warmUp).join();
        for (int i = 0; i < count; i++) {
            Threads.Body work = () -> work(connections.equals("reconnect"));
            Window.addThread(() -> Peers.starter.apply("t-client", work).join());
        }
    }

    /**
     * Starts threads that each call only one server, on a new connection each time, while objects move.
     * Answers with the two ports.
     */
    static String churn(int count) throws Exception {
        startServers();
        Peers.starter.apply("warm-up", TwoPeers::warmUp).join();
        for (int i = 0; i < count; i++) {
            int server = i % 2;
            Peers.starter.apply(server == 0 ? "w-first" : "w-second", () -> {
                while (true) {
                    try (Socket socket = open(server)) {
                        call(socket, 1);
                    }
                    garbage = new byte[100_000];
                }
            });
        }
        return SERVERS[0].getLocalPort() + " " + SERVERS[1].getLocalPort();
    }

    private static void startServers() throws IOException {
        for (int i = 0; i < SERVERS.length; i++) {
            ServerSocket server = Peers.listen(Loopback.ADDRESS, 1000);
            SERVERS[i] = server;
            Threads.start("acceptor", () -> {
                while (true) {
                    Socket socket = server.accept();
                    Threads.start("server", () -> serve(socket));
                }
            });
        }
    }

    /** The request is the mean delay in milliseconds. */
    private static void serve(Socket socket) throws IOException {
        try (InputStream in = socket.getInputStream()) {
            for (int ms = in.read(); ms >= 0; ms = in.read()) {
                if (ms > 0) {
                    Threads.parkUntil(Threads.inAbout(ms * Threads.MS));
                }
                socket.getOutputStream().write(0);
            }
        }
    }

    private static Socket open(int server) throws IOException {
        return new Socket(SERVERS[server].getInetAddress(), SERVERS[server].getLocalPort());
    }

    private static long call(Socket socket, int ms) throws IOException {
        socket.getOutputStream().write(ms);
        long start = System.nanoTime();
        socket.getInputStream().read();
        return System.nanoTime() - start;
    }

    private static void warmUp() throws IOException {
        try (Socket socket = open(0)) {
            for (int i = 0; i < CALLS_TO_COMPILE; i++) {
                call(socket, 0);
            }
        }
    }

    private static void work(boolean reconnects) throws IOException {
        Socket[] sockets = new Socket[2];
        for (int server = 0; !Window.isOver(); server = 1 - server) {
            if (sockets[server] == null) {
                sockets[server] = open(server);
            }
            SPENT_NS[server].addAndGet(call(sockets[server], MEAN_MS[server]));
            if (reconnects) {
                sockets[server].close();
                sockets[server] = null;
            }
        }
    }

    /** "PORT NANOSECONDS" for each server. */
    static String truth() {
        return SERVERS[0].getLocalPort() + " " + SPENT_NS[0] + " " + SERVERS[1].getLocalPort() + " "
            + SPENT_NS[1];
    }
}
