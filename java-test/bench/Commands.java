package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Paths;

/** A workload's end of its talk with {@link Target}: a line in, a line out. */
public final class Commands {
    /** Sets answers apart from what the JVM or a profiler prints. */
    static final String ANSWER = "answer: ";

    public interface Handler {
        Object answer(String command) throws InterruptedException;
    }

    /** Announces the pid, then answers until stdin closes, so a workload never outlives the driver. */
    public static void serve(Handler handler) throws IOException, InterruptedException {
        System.out.println(ANSWER + Files.readSymbolicLink(Paths.get("/proc/self")));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String command; (command = input.readLine()) != null;) {
            System.out.println(ANSWER + handler.answer(command));
        }
    }

    /** A daemon, so that the JVM ends with its main thread. */
    static void startThread(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
    }
}
