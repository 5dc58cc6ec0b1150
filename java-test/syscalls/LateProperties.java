import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;

/** Sets properties that the JDK reads only once, when it initialises a class. */
final class LateProperties {
    private LateProperties() {}

    /** Asks JDK 13 to 17 for their old sockets. Returns the class in which an accept then waits. */
    static String usePlainSockets() throws IOException {
        System.setProperty("jdk.net.usePlainSocketImpl", "true");
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout(1);
            return server.accept().toString();
        } catch (SocketTimeoutException e) {
            return e.getStackTrace()[0].getClassName();
        }
    }
}
