package bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * A slow service on loopback. It answers each byte after that many milliseconds. It runs in the driver, so
 * that no profiler samples its threads.
 */
final class Backend implements AutoCloseable {
    private static final int BACKLOG = 256;

    private final ServerSocket server = new ServerSocket(0, BACKLOG, InetAddress.getByName("127.0.0.1"));

    Backend() throws IOException {
        Commands.startThread("backend", this::accept);
    }

    int port() {
        return server.getLocalPort();
    }

    /** Each connection's thread ends when the client closes it. */
    @Override
    public void close() throws IOException {
        server.close();
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = server.accept();
                Commands.startThread("backend-connection", () -> answer(socket));
            }
        } catch (IOException e) {
            if (!server.isClosed()) {
                e.printStackTrace();
            }
        }
    }

    private static void answer(Socket accepted) {
        try (Socket socket = accepted) {
            for (int ms; (ms = socket.getInputStream().read()) >= 0;) {
                Thread.sleep(ms);
                socket.getOutputStream().write(ms);
            }
        } catch (IOException | InterruptedException e) {
            return; // a client that still runs gets the end of its stream, and fails its request
        }
    }
}
