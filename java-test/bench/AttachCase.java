package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;

/**
 * The first attach of the wallprof command to a fresh JVM that runs {@link Loaded}.
 *
 * <p>The time is that of a whole command that records one tick of every thread and writes it, so it is an
 * upper bound on the time to the first sample. The pause is the longest gap in the workload's heartbeat
 * meanwhile, which includes its period and any wait for a CPU; the gap in a quiet time is shown beside it.
 * The worst round must meet each target.
 */
final class AttachCase extends Case {
    private static final double TARGET_MS = 300;
    private static final double TARGET_PAUSE_MS = 20;
    private static final int THREADS = 1_000;
    private static final int CLASSES = 10_000;
    private static final int SETTLE_MS = 1000;
    private static final int QUIET_MS = 200;

    AttachCase() {
        super("attach",
            Report.format(
                "the command's first sample in a JVM with %,d threads and %,d classes", THREADS, CLASSES));
    }

    @Override
    void run(Settings settings, Path jdk) throws IOException, InterruptedException {
        if (settings.command == null) {
            throw new IOException("the case attach needs --command");
        }
        Series ms = new Series();
        Series pauseMs = new Series();
        Series quietMs = new Series();
        for (int i = 0; i < settings.rounds; i++) {
            try (Target target = new Target(jdk, Collections.singletonList("-XX:-StartAttachListener"),
                     Loaded.class, THREADS, CLASSES)) {
                Thread.sleep(SETTLE_MS);
                longestGapMs(target);
                Thread.sleep(QUIET_MS);
                quietMs.add(longestGapMs(target));
                ms.add(recordOneTick(settings.command, target));
                pauseMs.add(longestGapMs(target));
            }
        }
        Report.row("first sample", "%s ms; target under %.0f: %s", ms.summary("%.1f"), TARGET_MS,
            Report.verdict(ms.max() < TARGET_MS));
        Report.row("longest pause", "%s ms; target under %.0f: %s", pauseMs.summary("%.1f"), TARGET_PAUSE_MS,
            Report.verdict(pauseMs.max() < TARGET_PAUSE_MS));
        Report.row("without attach", "%s ms", quietMs.summary("%.1f"));
    }

    private static double longestGapMs(Target target) throws IOException {
        return Long.parseLong(target.ask("gap")) / 1e6;
    }

    private static double recordOneTick(Path command, Target target)
        throws IOException, InterruptedException {
        Path profile = target.file("first.collapsed");
        Path log = target.file("log");
        ProcessBuilder record = new ProcessBuilder(command.toString(), "record", target.pid, "-d",
            Profiler.INTERVAL_MS + "ms", "-o", profile.toString());
        long startNs = System.nanoTime();
        int code = record.redirectError(log.toFile()).start().waitFor();
        double ms = (System.nanoTime() - startNs) / 1e6;
        if (code != 0 || !new String(Files.readAllBytes(profile), UTF_8).contains("Idler.run")) {
            throw new IOException(
                "the command took no sample:\n" + new String(Files.readAllBytes(log), UTF_8));
        }
        return ms;
    }
}
