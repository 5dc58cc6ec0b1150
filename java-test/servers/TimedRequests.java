import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.lang.reflect.Method;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BiConsumer;

/**
 * Requests that time themselves, for any server. Each has a number, which is in its path, its MDC and its
 * trace id. Each kind waits in a method of its own, so a stack shows which labels are the right ones.
 */
final class TimedRequests {
    static final String CONTEXT_PATH = "/shop";
    private static final String SPRING_ROUTE =
        "org.springframework.web.servlet.HandlerMapping.bestMatchingPattern";
    static final String[] KINDS = {"orders", "health", "files", "traced", "named", "plain", "later"};

    private static final class Timing {
        String kind;
        long plannedNs;
        volatile boolean isCalm;
        volatile long handlerNs;
        volatile long clientNs;
    }

    private static final Map<Integer, Timing> TIMINGS = new ConcurrentSkipListMap<>();
    private static final AtomicInteger NUMBERS = new AtomicInteger();

    /** Held for reading by each request that no collection may overlap. */
    private static final ReentrantReadWriteLock COLLECTION = new ReentrantReadWriteLock(true);

    private TimedRequests() {}

    /** The query is "secret=NUMBER". */
    static void handle(String query, BiConsumer<String, Object> attributes) {
        Threads.runOrHalt(() -> {
            long startNs = System.nanoTime();
            int number = Integer.parseInt(query.substring(query.indexOf('=') + 1));
            Timing timing = TIMINGS.get(number);
            String kind = timing.kind;
            if (kind.equals("orders") || kind.equals("later")) {
                attributes.accept(SPRING_ROUTE, "/" + kind + "/{id}");
            }
            Mdc.put("request", Integer.toString(number));
            Mdc.put("kind", kind + "\n\u00e9\u20ac\ud83d\ude00");
            String name = kind.equals("named") ? "checkout " + number : "GET /shop/secret/" + number;
            Tracing.begin(number, name, kind.equals("traced") ? "/shop/traced/:id" : "/shop/*");
            Method method = TimedRequests.class.getDeclaredMethod(kind, long.class);
            if (COLLECTION.readLock().tryLock(0, TimeUnit.SECONDS)) {
                method.invoke(null, System.nanoTime() + timing.plannedNs);
                timing.isCalm = true;
                COLLECTION.readLock().unlock();
            } else {
                nearCollection(method, startNs + timing.plannedNs);
            }
            Tracing.end();
            Mdc.remove("kind");
            Mdc.remove("request");
            timing.handlerNs = System.nanoTime() - startNs;
        });
    }

    static void nearCollection(Method method, long untilNs) throws ReflectiveOperationException {
        method.invoke(null, untilNs);
    }

    static void orders(long untilNs) {
        Threads.parkUntil(untilNs);
    }

    static void health(long untilNs) {
        Threads.parkUntil(untilNs);
    }

    static void files(long untilNs) {
        Threads.parkUntil(untilNs);
    }

    static void traced(long untilNs) {
        Threads.parkUntil(untilNs);
    }

    static void named(long untilNs) {
        Threads.parkUntil(untilNs);
    }

    static void plain(long untilNs) {
        Threads.parkUntil(untilNs);
    }

    /** The server reaches it by an asynchronous dispatch. */
    static void later(long untilNs) {
        Threads.parkUntil(untilNs);
    }

    static String request(int number, String kind) {
        String path = kind.equals("health") ? "/health" : "/" + kind + "/" + number + ";jsessionid=secret";
        return "GET " + CONTEXT_PATH + path + "?secret=" + number + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
    }

    /** Each answer ends with its only "~". */
    static void readAnswer(InputStream in) throws IOException {
        for (int c = in.read(); c != '~'; c = in.read()) {
            if (c < 0) {
                throw new EOFException();
            }
        }
    }

    static void planAs(int number, String kind, long lengthNs) {
        Timing timing = new Timing();
        timing.kind = kind;
        timing.plannedNs = lengthNs;
        TIMINGS.put(number, timing);
    }

    static void forget(int number) {
        TIMINGS.remove(number);
    }

    private static int plan(String kind, long lengthNs) {
        int number = NUMBERS.incrementAndGet();
        planAs(number, kind, lengthNs);
        return number;
    }

    /** Returns the number of a request that another client is about to make. */
    static int expect(int lengthMs) {
        return plan("orders", lengthMs * Threads.MS);
    }

    /** Sends the requests together, so that the server goes from one to the next in the same stack. */
    private static void send(Socket socket, InputStream in, String kind, long... plannedNs)
        throws IOException {
        List<Timing> sent = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        for (long ns : plannedNs) {
            int number = plan(kind, ns);
            sent.add(TIMINGS.get(number));
            text.append(request(number, kind));
        }
        long startNs = System.nanoTime();
        socket.getOutputStream().write(text.toString().getBytes(StandardCharsets.US_ASCII));
        long earlierNs = 0;
        for (Timing timing : sent) {
            readAnswer(in);
            timing.clientNs = System.nanoTime() - startNs - earlierNs;
            earlierNs += timing.handlerNs;
        }
    }

    /** One in twelve takes over 100 ms, and most are shorter than a tick. */
    static long randomLengthNs() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        return random.nextInt(12) == 0 ? random.nextLong(105, 150) * Threads.MS
                                       : random.nextLong(8 * Threads.MS);
    }

    static void one(int port, int lengthMs) throws IOException {
        try (Socket socket = new Socket(Loopback.ADDRESS, port)) {
            send(socket, new BufferedInputStream(socket.getInputStream()), "orders", lengthMs * Threads.MS);
        }
    }

    /** Loads and runs all the code once, and forgets those requests. */
    static void warmUp(int port) throws IOException {
        try (Socket socket = new Socket(Loopback.ADDRESS, port)) {
            InputStream in = new BufferedInputStream(socket.getInputStream());
            for (String kind : KINDS) {
                send(socket, in, kind, 0, 0);
            }
        }
        TIMINGS.clear();
    }

    /** Each client keeps its connection. After two collections it makes that many more pairs of requests. */
    static void load(int port, int clients, int pairs) throws InterruptedException {
        AtomicBoolean hasCollected = new AtomicBoolean();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < clients; i++) {
            int first = i;
            threads.add(Threads.start("client-" + i, () -> {
                try (Socket socket = new Socket(Loopback.ADDRESS, port)) {
                    InputStream in = new BufferedInputStream(socket.getInputStream());
                    for (int pair = 0, left = pairs; left > 0; pair++) {
                        left -= hasCollected.get() ? 1 : 0;
                        send(socket, in, KINDS[(first + pair) % KINDS.length], randomLengthNs(),
                            randomLengthNs());
                    }
                }
            }));
        }
        for (int i = 0; i < 2; i++) {
            Thread.sleep(100);
            COLLECTION.writeLock().lock();
            System.gc();
            COLLECTION.writeLock().unlock();
        }
        hasCollected.set(true);
        for (Thread thread : threads) {
            thread.join();
        }
    }

    /**
     * A line for each request: its number, its kind, its length in the handler and for the client, and 1 if
     * no collection overlapped it.
     */
    static void write(String path) throws IOException {
        try (PrintWriter out = new PrintWriter(path, "UTF-8")) {
            TIMINGS.forEach((number, timing)
                                -> out.println(number + " " + timing.kind + " " + timing.handlerNs + " "
                                    + timing.clientNs + (timing.isCalm ? " 1" : " 0")));
        }
    }
}
