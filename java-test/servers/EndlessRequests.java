import java.io.BufferedInputStream;
import java.io.InputStream;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ThreadLocalRandom;

/** Clients that send {@link TimedRequests} of random kinds until the JVM ends, and keep no timings. */
final class EndlessRequests {
    private static final int PAIRS_A_CONNECTION = 20;

    private EndlessRequests() {}

    static void start(int port, int clients) {
        for (int i = 0; i < clients; i++) {
            Threads.start("client-" + i, () -> {
                while (true) {
                    Traffic.admit(() -> visit(port));
                }
            });
        }
    }

    private static void visit(int port) throws Exception {
        try (Socket socket = new Socket(Loopback.ADDRESS, port)) {
            InputStream in = new BufferedInputStream(socket.getInputStream());
            for (int pair = 0; pair < PAIRS_A_CONNECTION; pair++) {
                StringBuilder text = new StringBuilder();
                int[] numbers = {plan(text), plan(text)};
                socket.getOutputStream().write(text.toString().getBytes(StandardCharsets.US_ASCII));
                for (int number : numbers) {
                    TimedRequests.readAnswer(in);
                    TimedRequests.forget(number);
                }
            }
        }
    }

    /** Appends a request to the text, and returns its number. */
    private static int plan(StringBuilder text) {
        int kind = ThreadLocalRandom.current().nextInt(TimedRequests.KINDS.length);
        int number = Traffic.nextNumber(kind);
        TimedRequests.planAs(number, TimedRequests.KINDS[kind], TimedRequests.randomLengthNs());
        text.append(TimedRequests.request(number, TimedRequests.KINDS[kind]));
        return number;
    }
}
