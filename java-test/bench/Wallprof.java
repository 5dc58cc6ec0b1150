package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** wallprof, with its default options. */
final class Wallprof implements Profiler {
    private final Path library;

    Wallprof(Path library) {
        this.library = library;
    }

    @Override
    public String name() {
        return "wallprof";
    }

    @Override
    public void startOnAll(Target target) throws IOException {
        start(target, "");
    }

    @Override
    public void startOnPool(Target target) throws IOException {
        start(target, ",filter=^" + Pool.WORKER_PREFIX);
    }

    @Override
    public void dump(Target target, Path file) throws IOException {
        request(target, "dump,file=" + file);
    }

    @Override
    public void status(Target target) throws IOException {
        request(target, "status");
    }

    @Override
    public Path stop(Target target) throws IOException {
        Files.deleteIfExists(recording(target));
        request(target, "stop");
        return recording(target);
    }

    /** moreOptions is empty or begins with a comma. */
    void start(Target target, String moreOptions) throws IOException {
        request(target, "start,interval=" + INTERVAL_MS + "ms,file=" + recording(target) + moreOptions);
    }

    /** The part of the recording's ticks that got no pass of their own, and so cost nothing. */
    double latePercent(Target target) throws IOException {
        status(target);
        String reply = new String(Files.readAllBytes(target.file("reply")), UTF_8);
        return 100.0 * figure(reply, "late ticks") / figure(reply, "ticks");
    }

    private static long figure(String status, String name) {
        return Long.parseLong(status.replaceFirst("(?s).*\n" + name + ": (\\d+).*", "$1"));
    }

    private static Path recording(Target target) {
        return target.file("wallprof.collapsed");
    }

    private void request(Target target, String options) throws IOException {
        Path reply = target.file("reply");
        Files.deleteIfExists(reply);
        try {
            target.attach(library, options + ",reply=" + reply);
        } catch (IOException e) {
            String reason = Files.exists(reply) ? "\n" + new String(Files.readAllBytes(reply), UTF_8) : "";
            throw new IOException(e.getMessage() + reason, e);
        }
    }
}
