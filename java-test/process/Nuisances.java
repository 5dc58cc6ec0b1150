import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Things that applications do, and that an agent must tolerate. */
final class Nuisances {
    private static final List<FileInputStream> OPEN = new ArrayList<>();

    private Nuisances() {}

    /** Opens files until no descriptor is left. Returns how many it opened. */
    static int takeAllDescriptors() {
        try {
            while (true) {
                OPEN.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException e) {
            return OPEN.size();
        }
    }

    /** Runs `java -version` with this JVM's flags, as benchmark harnesses do. Returns its exit code. */
    static int forkWithOwnFlags() throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(System.getProperty("java.home") + "/bin/java");
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.add("-version");
        return new ProcessBuilder(command).start().waitFor();
    }

    static boolean hasThread(String name) {
        return Thread.getAllStackTraces().keySet().stream().anyMatch(thread -> thread.getName().equals(name));
    }

    /** Halts with code 7 while the agent holds up AttachCurrentThread. */
    static void haltInFirstAttach() throws ClassNotFoundException {
        Class.forName("java.lang.Shutdown"); // now, to be quick then
        Natives.compute(0);
        Threads.start("halter", () -> {
            Natives.awaitNewTable();
            Runtime.getRuntime().halt(7);
        });
    }
}
