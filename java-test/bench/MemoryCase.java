package bench;

import java.io.IOException;
import java.nio.file.Path;

/**
 * The resident memory that a profiler adds while it samples all threads, early and late in a recording.
 *
 * <p>Each profiler gets a fresh JVM, because freed memory stays with a process. The figure is the growth
 * since just before the library was loaded, so it holds the library, what the JVM allocates on its behalf,
 * and the stack pages that signal handlers touch. It leaves out the Java heap, which is resident from the
 * start, and so the objects of JFR, which is partly written in Java.
 */
final class MemoryCase extends Case {
    private static final double TARGET_MB = 20;
    private static final double FLAT_MB = 0.5;
    private static final int EARLY_SECONDS = 4;
    /** HotSpot frees its compilers' scratch memory every 5 s, which would hide as much of a profiler's. */
    static final int CALM_MS = 6_000;

    private final Pool.Shape shape;

    MemoryCase(Pool.Shape shape) {
        super("memory", "extra resident memory with " + shape);
        this.shape = shape;
    }

    @Override
    void run(Settings settings, Path jdk) throws IOException, InterruptedException {
        int laterSeconds = 2 * settings.rounds * settings.seconds;
        for (Recorder profiler : settings.recorders()) {
            try (Target target = shape.launch(jdk)) {
                Thread.sleep(CALM_MS);
                double beforeMb = target.residentMb();
                profiler.startOnAll(target);
                Thread.sleep(EARLY_SECONDS * 1000L);
                double earlyMb = target.residentMb() - beforeMb;
                Thread.sleep(laterSeconds * 1000L);
                double lateMb = target.residentMb() - beforeMb;
                profiler.stop(target);
                Report.row(profiler.name(), "%+.1f MB after %d s, %+.1f MB after %d s%s", earlyMb,
                    EARLY_SECONDS, lateMb, EARLY_SECONDS + laterSeconds,
                    profiler == settings.wallprof ? judge(earlyMb, lateMb) : "");
            }
        }
    }

    private static String judge(double earlyMb, double lateMb) {
        boolean met = Math.max(earlyMb, lateMb) <= TARGET_MB && lateMb - earlyMb < FLAT_MB;
        return Report.format(
            "; target at most %.0f, growing under %.1f: %s", TARGET_MB, FLAT_MB, Report.verdict(met));
    }
}
