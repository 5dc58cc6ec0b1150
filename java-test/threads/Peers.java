import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;

/**
 * Threads that are stuck in I/O for good. Each method answers with words such as "w-read=127.0.0.1:4711": a
 * thread's name, and its peer. "+" before the peer means an accepted connection.
 */
final class Peers {
    /** How threads are started. The tests of virtual threads replace it. */
    static BiFunction<String, Threads.Body, Thread> starter = Threads::start;

    private static final int LONG_TIMEOUT_MS = 600_000;
    private static final List<Object> KEPT_OPEN = new CopyOnWriteArrayList<>();

    private Peers() {}

    private static native int connectInLibrary(int port);

    private static native int openInLibrary();

    private static native void readInLibrary(int fd, boolean polls);

    /** Closes fd, and gives its number to the other's file. */
    private static native void replace(int fd, int other);

    private static native boolean setDumpable(boolean dumpable);

    private static String stick(String name, String peer, Threads.Body body) {
        starter.apply("w-" + name, body);
        return "w-" + name + "=" + peer + " ";
    }

    private static <T> T keep(T resource) {
        KEPT_OPEN.add(resource);
        return resource;
    }

    static ServerSocket listen(String host, int backlog) throws IOException {
        return keep(new ServerSocket(0, backlog, InetAddress.getByName(host)));
    }

    static Socket connect(ServerSocket server) throws IOException {
        return keep(new Socket(server.getInetAddress(), server.getLocalPort()));
    }

    static String addressOf(ServerSocket server) {
        return server.getInetAddress().getHostAddress() + ":" + server.getLocalPort();
    }

    private static void readTimed(Socket socket) throws IOException {
        socket.setSoTimeout(LONG_TIMEOUT_MS);
        socket.getInputStream().read();
    }

    static String sockets() throws Exception {
        ServerSocket server = listen(Loopback.ADDRESS, 50);
        String address = addressOf(server);
        Socket client = connect(server);
        Socket accepted = keep(server.accept());
        ServerSocket unused = listen(Loopback.ADDRESS, 1);
        return stick("read", address, () -> client.getInputStream().read())
            + stick("accepted", "+:" + server.getLocalPort(), () -> accepted.getInputStream().read())
            + stick("accept", ":" + unused.getLocalPort(), unused::accept)
            + stick("timed", address, () -> readTimed(connect(server)))
            + stick("write", address, () -> connect(server).getOutputStream().write(new byte[32 << 20]))
            + stick("channel", address,
                () -> SocketChannel.open(server.getLocalSocketAddress()).read(ByteBuffer.allocate(1)));
    }

    /** Connections whose direction neither the listeners nor the port numbers would tell. */
    static String misleadingPorts() throws Exception {
        ServerSocket closed = listen(Loopback.ADDRESS, 1);
        connect(closed);
        Socket orphan = closed.accept();
        closed.close();
        ServerSocket server = listen("127.0.0.2", 50);
        Socket twin = new Socket();
        twin.bind(new InetSocketAddress(Loopback.ADDRESS, 0));
        keep(new ServerSocket(twin.getLocalPort(), 1, InetAddress.getByName("127.0.0.3")));
        twin.connect(server.getLocalSocketAddress());
        return stick("orphan", "+:" + closed.getLocalPort(), () -> readTimed(orphan))
            + stick("twin", addressOf(server), () -> readTimed(twin));
    }

    /** The kernel ignores a handshake while the listener's queue is full. */
    static String connects() throws Exception {
        ServerSocket full = listen(Loopback.ADDRESS, 1);
        connect(full);
        connect(full);
        SocketAddress address = full.getLocalSocketAddress();
        return stick("connect", addressOf(full), () -> new Socket().connect(address))
            + stick("timed-connect", addressOf(full), () -> new Socket().connect(address, LONG_TIMEOUT_MS));
    }

    /** Nothing if the machine has no IPv6. */
    static String ipv6() throws Exception {
        ServerSocket server;
        try {
            server = listen("::1", 1);
        } catch (IOException e) {
            return "";
        }
        Socket client = connect(server);
        Socket accepted = server.accept();
        return stick("six", "[::1]:" + server.getLocalPort(), () -> readTimed(client))
            + stick("six-accepted", "+:" + server.getLocalPort(), () -> readTimed(accepted));
    }

    static String datagrams() throws Exception {
        DatagramSocket server = new DatagramSocket(0, InetAddress.getByName(Loopback.ADDRESS));
        DatagramSocket client = new DatagramSocket(0, server.getLocalAddress());
        client.connect(server.getLocalSocketAddress());
        return stick("udp", "[udp]", () -> server.receive(new DatagramPacket(new byte[1], 1)))
            + stick("udp-connected", Loopback.ADDRESS + ":" + server.getLocalPort(),
                () -> client.receive(new DatagramPacket(new byte[1], 1)));
    }

    /** Needs JDK 16. */
    static String unixSockets() throws Exception {
        Class<?> type = Class.forName("java.net.UnixDomainSocketAddress");
        SocketAddress address = (SocketAddress) type.getMethod("of", String.class).invoke(null, "a.sock");
        ServerSocketChannel server =
            (ServerSocketChannel) ServerSocketChannel.class.getMethod("open", ProtocolFamily.class)
                .invoke(null, StandardProtocolFamily.valueOf("UNIX"));
        keep(server).bind(address);
        SocketChannel client = SocketChannel.open(address);
        SocketChannel accepted = server.accept();
        return stick("unix", "a.sock", () -> client.read(ByteBuffer.allocate(1)))
            + stick("unix-accepted", "+a.sock", () -> accepted.read(ByteBuffer.allocate(1)));
    }

    private static String makeFifo(String name) throws Exception {
        String path = new File(name).getCanonicalPath();
        if (new ProcessBuilder("mkfifo", path).start().waitFor() != 0) {
            throw new IOException("cannot make " + path);
        }
        return path;
    }

    /** Both of its ends stay open, so that no open blocks. */
    private static String openFifo(String name) throws Exception {
        String path = makeFifo(name);
        keep(new RandomAccessFile(path, "rw"));
        return path;
    }

    /** Named pipes stand in for files on a slow disk. */
    static String files() throws Exception {
        String empty = openFifo("empty");
        String full = openFifo("full");
        Pipe pipe = keep(Pipe.open());
        return stick("stream", empty, () -> new FileInputStream(empty).read(new byte[8]))
            + stick("random", empty, () -> new RandomAccessFile(empty, "r").read())
            + stick("file-channel", empty,
                () -> keep(new FileInputStream(empty)).getChannel().read(ByteBuffer.allocate(1)))
            + stick("file-write", full, () -> new FileOutputStream(full).write(new byte[2 << 20]))
            + stick("pipe", "[pipe]", () -> pipe.source().read(ByteBuffer.allocate(1)));
    }

    /** A read goes on although its file has been closed, and another file has got the descriptor. */
    static String reusedDescriptor() throws Exception {
        String path = openFifo("closed");
        FileInputStream in = new FileInputStream(path);
        Thread reader = Threads.start("w-closed", in::read);
        while (!topFrame(reader).equals("java.io.FileInputStream.read0")) {
            Thread.sleep(1);
        }
        Thread.sleep(100);
        in.close();
        keep(new FileOutputStream("innocent"));
        return "w-closed= ";
    }

    /** Calls whose descriptor only the kernel knows. */
    static String library() throws Exception {
        Natives.compute(1);
        ServerSocket server = listen(Loopback.ADDRESS, 50);
        return stick("library", addressOf(server),
                   () -> readInLibrary(connectInLibrary(server.getLocalPort()), false))
            + stick("library-poll", addressOf(server),
                () -> readInLibrary(connectInLibrary(server.getLocalPort()), true));
    }

    private static String loseDescriptor(String name, boolean polls, Callable<Integer> successor)
        throws Exception {
        Natives.compute(1);
        int fd = connectInLibrary(listen(Loopback.ADDRESS, 1).getLocalPort());
        CompletableFuture<String> task = new CompletableFuture<>();
        Threads.start(name, () -> {
            task.complete(Paths.get("/proc/thread-self").toRealPath().toString());
            readInLibrary(fd, polls);
        });
        Path wchan = Paths.get(task.get(), "wchan");
        while (!new String(Files.readAllBytes(wchan), StandardCharsets.UTF_8)
                    .matches(".*(poll|sk_wait|wait_woken).*")) {
            Thread.sleep(1);
        }
        replace(fd, successor.call());
        return name + "= ";
    }

    private static int connectionWithData() throws IOException {
        ServerSocket server = listen(Loopback.ADDRESS, 1);
        int fd = connectInLibrary(server.getLocalPort());
        keep(server.accept()).getOutputStream().write(1);
        return fd;
    }

    static String reusedInLibrary() throws Exception {
        return loseDescriptor("w-now-file", false, Peers::openInLibrary)
            + loseDescriptor("w-polls-now-file", true, Peers::openInLibrary)
            + loseDescriptor("w-now-ready", false, Peers::connectionWithData)
            + loseDescriptor("w-polls-now-ready", true, Peers::connectionWithData);
    }

    static String reusedBySilentConnection() throws Exception {
        return loseDescriptor("w-now-silent", false, () -> {
            Thread.sleep(500);
            return connectInLibrary(listen(Loopback.ADDRESS, 1).getLocalPort());
        });
    }

    static String open() throws Exception {
        String path = makeFifo("unopened");
        return stick("open", path, () -> new FileInputStream(path));
    }

    /** The thread "w-waiter" waits for a lock whose owner reads from the address in the answer. */
    static String holdLock() throws Exception {
        ServerSocket server = listen(Loopback.ADDRESS, 1);
        Socket socket = connect(server);
        ReentrantLock lock = new ReentrantLock();
        starter.apply("owner", () -> {
            lock.lock();
            starter.apply("w-waiter", lock::lock);
            readTimed(socket);
        });
        while (!lock.hasQueuedThreads()) {
            Thread.sleep(1);
        }
        return addressOf(server);
    }

    /** Returns once every thread "w-..." is in a native method for sockets. */
    static void awaitSockets() throws InterruptedException {
        String waits = "(sun.nio.ch|java.net).*(read0|Read0|write0|Write0|accept|Accept|poll)";
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            while (thread.getName().startsWith("w-") && !topFrame(thread).matches(waits)) {
                Thread.sleep(20);
            }
        }
    }

    private static String topFrame(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        return stack.length > 0 ? stack[0].getClassName() + "." + stack[0].getMethodName() : "";
    }

    /** Renames the threads from "w-..." to "hidden-..." for a while in which the process is not dumpable. */
    static boolean hideFor(int ms) throws InterruptedException {
        if (!setDumpable(false)) {
            return false;
        }
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            thread.setName(thread.getName().replaceFirst("^w-", "hidden-"));
        }
        Thread.sleep(ms);
        return setDumpable(true);
    }

    /** So many threads, which each wait on a connection that this process accepted. Answers with the port. */
    static int manyAccepted(int count) throws Exception {
        ServerSocket server = listen(Loopback.ADDRESS, 50);
        for (int i = 0; i < count; i++) {
            connect(server);
            Socket accepted = server.accept();
            starter.apply("w-many-" + i, () -> accepted.getInputStream().read());
        }
        return server.getLocalPort();
    }
}
