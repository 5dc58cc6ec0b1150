import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** What /proc says about this process. */
final class Kernel {
    private Kernel() {}

    static int currentTid() throws IOException {
        return Integer.parseInt(
            Files.readSymbolicLink(Paths.get("/proc/thread-self")).getFileName().toString());
    }

    /** The first word of a field in a thread's status file. */
    static String status(int tid, String field) throws IOException {
        String path = "/proc/self/task/" + tid + "/status";
        for (String line : Files.readAllLines(Paths.get(path), StandardCharsets.ISO_8859_1)) {
            if (line.startsWith(field + ":")) {
                return line.split("\\s+")[1];
            }
        }
        throw new IOException(path + " has no " + field);
    }

    static int openFiles() {
        return new File("/proc/self/fd").list().length;
    }
}
