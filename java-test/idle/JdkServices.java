import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.FileSystems;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.server.UnicastRemoteObject;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Makes the JDK start its service threads. All sockets are on loopback. */
final class JdkServices {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** Some services end when their object is collected. */
    private static final List<Object> KEPT = new ArrayList<>();

    public interface Service extends Remote {
        void call(boolean stick) throws RemoteException;
    }

    private JdkServices() {}

    static void start(int jdk) throws Exception {
        KEPT.add(new ProcessBuilder("cat").start()); // ends with this JVM, which holds its stdin
        KEPT.add(FileSystems.getDefault().newWatchService());
        startHttp();
        startRmi();
        if (jdk >= 11) {
            KEPT.add(Class.forName("java.net.http.HttpClient").getMethod("newHttpClient").invoke(null));
        }
        if (jdk >= 21) {
            startVirtualThreads();
        }
    }

    private static void startHttp() throws Exception {
        int port = serve(exchange -> {
            // Without the first, the client ignores the second and its timer ends after 5 s.
            exchange.getResponseHeaders().add("Connection", "keep-alive");
            exchange.getResponseHeaders().add("Keep-Alive", "timeout=600");
            exchange.sendResponseHeaders(200, 1);
            exchange.getResponseBody().write('.');
            exchange.close();
        });
        Loopback.fetch(port, "/");
        Loopback.stick(serve(exchange -> Stuck.inTake("http")));
    }

    /** The handler runs in the server's selector thread. */
    private static int serve(HttpHandler handler) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
        server.createContext("/", handler);
        server.start();
        return server.getAddress().getPort();
    }

    private static void startRmi() throws Exception {
        System.setProperty("java.rmi.server.hostname", LOOPBACK.getHostAddress());
        System.setProperty("sun.rmi.transport.connectionTimeout", "600000");
        Service service = stick -> {
            if (stick) {
                Stuck.inTake("rmi");
            }
        };
        KEPT.add(service);
        Service stub = (Service) UnicastRemoteObject.exportObject(
            service, 0, null, port -> new ServerSocket(port, 0, LOOPBACK));
        Threads.start("client", () -> stub.call(true));
        Stuck.await();
        stub.call(false);
    }

    private static void startVirtualThreads() throws Exception {
        Executor virtual = (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
                               .invoke(null);
        CompletableFuture.runAsync(() -> Threads.runOrHalt(JdkServices::pollBriefly), virtual).get();
    }

    private static void pollBriefly() throws Exception {
        Thread.sleep(1);
        try (ServerSocket socket = new ServerSocket(0, 0, LOOPBACK)) {
            socket.setSoTimeout(20);
            socket.accept();
        } catch (SocketTimeoutException expected) {
            // The wait has started the pollers.
        }
    }
}
