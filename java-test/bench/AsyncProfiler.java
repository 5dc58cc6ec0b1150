package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The peer: async-profiler's wall-clock mode with its defaults, which batch the samples of idle threads and
 * also record native frames.
 */
final class AsyncProfiler implements Profiler {
    private static final String START = "start,quiet,event=wall,interval=" + INTERVAL_MS + "ms";

    private final Path library;

    AsyncProfiler(Path library) {
        this.library = library;
    }

    @Override
    public String name() {
        return "async-profiler";
    }

    @Override
    public void startOnAll(Target target) throws IOException {
        target.attach(library, START);
    }

    /** It cannot choose threads by name, so it is handed their kernel ids, at no cost to it. */
    @Override
    public void startOnPool(Target target) throws IOException {
        target.attach(library, START + ",filter=" + target.ask(Pool.WORKER_IDS).replace(' ', ';'));
    }

    @Override
    public void dump(Target target, Path file) throws IOException {
        target.attach(library, "dump,file=" + file);
    }

    @Override
    public void status(Target target) throws IOException {
        target.attach(library, "status,file=" + target.file("reply"));
    }

    @Override
    public Path stop(Target target) throws IOException {
        Path recording = target.file("async-profiler.collapsed");
        Files.deleteIfExists(recording);
        target.attach(library, "stop,collapsed,file=" + recording);
        return recording;
    }
}
