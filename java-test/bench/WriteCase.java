package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The time to write a recording of {@link Server}, which runs on meanwhile.
 *
 * <p>A dump is timed from outside, so it includes starting jattach and the attach itself. A status request
 * shows how much that is; it is not subtracted. Both the first dump and the median must meet the target. The
 * target does not depend on the peer, so only the first profiler is measured.
 */
final class WriteCase extends Case {
    private static final double TARGET_MS = 50;
    private static final int THREADS = 84;
    private static final int SECONDS = 30;
    private static final int REPEATS = 7;
    private static final int PAUSE_MS = 100;

    private interface Request {
        void send() throws IOException;
    }

    WriteCase() {
        super("write", "time to dump " + THREADS + " server threads recorded for " + SECONDS + " s");
    }

    @Override
    void run(Settings settings, Path jdk) throws IOException, InterruptedException {
        Profiler profiler = settings.profilers.get(0);
        try (Target target = new Target(jdk, Server.class, THREADS)) {
            profiler.startOnAll(target);
            Thread.sleep(SECONDS * 1000L);
            Series statusMs = time(() -> profiler.status(target));
            for (String format : new String[] {"pb.gz", "collapsed"}) {
                Path file = target.file("dump." + format);
                Series ms = time(() -> {
                    profiler.dump(target, file);
                    Files.move(file, target.file("kept-" + System.nanoTime())); // fails if not yet written
                });
                Report.row(format, "%s ms, first %.1f; target under %.0f: %s", ms.summary("%.1f"), ms.first(),
                    TARGET_MS, Report.verdict(Math.max(ms.first(), ms.median()) < TARGET_MS));
            }
            Report.row("attach alone", "%s ms", statusMs.summary("%.1f"));
            describe(profiler, profiler.stop(target));
        }
    }

    private static Series time(Request request) throws IOException, InterruptedException {
        Series ms = new Series();
        for (int i = 0; i < REPEATS; i++) {
            long startNs = System.nanoTime();
            request.send();
            ms.add((System.nanoTime() - startNs) / 1e6);
            Thread.sleep(PAUSE_MS);
        }
        return ms;
    }

    private static void describe(Profiler profiler, Path collapsed) throws IOException {
        List<String> stacks = Files.readAllLines(collapsed);
        double depth = stacks.stream().mapToInt(stack -> stack.split(";").length).average().orElse(0);
        Report.row(profiler.name(),
            "recorded %,d distinct stacks, %.0f frames deep on average; %.1f MB collapsed", stacks.size(),
            depth, Files.size(collapsed) / 1048576.0);
    }
}
