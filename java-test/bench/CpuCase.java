package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The CPU that a profiler adds to a whole process, and how much of the truth it records meanwhile.
 *
 * <p>One JVM runs {@link Pool}, and the profilers take turns in it by attach: none, A, B, none, B, A, none...
 * A window's extra CPU is its own less the mean of the unprofiled windows before and after its round. CPU is
 * measured in the steady state, without start and stop; {@link Accuracy} also covers the time of settling.
 *
 * <p>The first unprofiled window comes before any profiler is loaded. It is printed beside the later ones,
 * where a cost that a stopped profiler leaves behind would show. The CPU of the profiler's own threads is
 * printed too: it leaves out signal handlers and woken threads, but is free of the baseline's noise.
 */
final class CpuCase extends Case {
    enum Sampled { ALL, POOL }

    /** wallprof takes about 2.5 s to treat a thread as long still. Every profiler gets the same time. */
    private static final int SETTLE_MS = 3_000;
    /** For what the JVM still has to do after warming up or after a stop. */
    private static final int CALM_MS = 500;

    private final Pool.Shape shape;
    private final Sampled sampled;
    private final int timesCheaper;

    private final class Result {
        final Series extraCores = new Series();
        final Series ownCores = new Series();
        final Accuracy accuracy =
            new Accuracy(sampled == Sampled.ALL ? shape.parked : 0, shape.workers, shape.depth);
        double latestCores;
    }

    CpuCase(String name, Pool.Shape shape, Sampled sampled, int timesCheaper) {
        super(name, shape + (sampled == Sampled.ALL ? "; all sampled" : "; only the workers sampled"));
        this.shape = shape;
        this.sampled = sampled;
        this.timesCheaper = timesCheaper;
    }

    @Override
    void run(Settings settings, Path jdk) throws IOException, InterruptedException {
        Map<Profiler, Result> results = new LinkedHashMap<>();
        settings.profilers.forEach(profiler -> results.put(profiler, new Result()));
        List<Profiler> order = new ArrayList<>(settings.profilers);
        Series laterCores = new Series();
        try (Target target = shape.launch(jdk)) {
            CpuMeter meter = new CpuMeter(target);
            double untouchedCores = unprofiledCores(meter, settings.seconds);
            double before = untouchedCores;
            for (int round = 0; round < settings.rounds; round++) {
                for (Profiler profiler : order) {
                    profile(target, meter, profiler, settings.seconds, results.get(profiler));
                }
                Collections.reverse(order);
                double after = unprofiledCores(meter, settings.seconds);
                for (Result result : results.values()) {
                    result.extraCores.add(result.latestCores - (before + after) / 2);
                }
                laterCores.add(after);
                before = after;
            }
            Report.row("no profiler", " %s cores; %.4f before any was loaded", laterCores.summary("%.4f"),
                untouchedCores);
        }
        results.forEach(CpuCase::print);
        if (settings.wallprof != null) {
            judge(results.get(settings.wallprof), results.get(settings.peer));
        }
    }

    private static double unprofiledCores(CpuMeter meter, int seconds)
        throws IOException, InterruptedException {
        Thread.sleep(CALM_MS);
        return meter.measure(seconds).cores;
    }

    private void profile(Target target, CpuMeter meter, Profiler profiler, int seconds, Result result)
        throws IOException, InterruptedException {
        if (sampled == Sampled.ALL) {
            profiler.startOnAll(target);
        } else {
            profiler.startOnPool(target);
        }
        target.ask(Pool.BEGIN);
        Thread.sleep(SETTLE_MS);
        CpuMeter.Usage usage = meter.measure(seconds);
        result.latestCores = usage.cores;
        result.ownCores.add(usage.newThreadCores);
        String timings = target.ask(Pool.END);
        result.accuracy.add(profiler.stop(target), timings);
    }

    private static void print(Profiler profiler, Result result) {
        Accuracy accuracy = result.accuracy;
        Report.row(profiler.name(), "%s cores; %.4f in its own threads", result.extraCores.summary("%+.4f"),
            result.ownCores.median());
        Report.row("", " recorded %.1f%% (workers %.1f%%); shares off by %.2f points",
            accuracy.recordedPercent(), accuracy.workers.recordedPercent(),
            accuracy.workers.shareErrorPoints());
        if (accuracy.requests.hasTime()) {
            Report.row("", " of the parked threads' requests, %.1f%%; shares off by %.2f points",
                accuracy.requests.recordedPercent(), accuracy.requests.shareErrorPoints());
        }
    }

    /** peer is null if there is none. */
    private void judge(Result ours, Result peer) {
        if (peer != null) {
            judgeCost(ours, peer.extraCores);
        }
        Accuracy accuracy = ours.accuracy;
        boolean exact = Math.abs(accuracy.recordedPercent() - 100) <= 1 && isExact(accuracy.workers)
            && (!accuracy.requests.hasTime() || isExact(accuracy.requests));
        Report.row(
            "exactness", "target 99%% to 101%% recorded, shares within 1 point: %s", Report.verdict(exact));
    }

    private static boolean isExact(Accuracy.Phases phases) {
        return Math.abs(phases.recordedPercent() - 100) <= 1 && phases.shareErrorPoints() <= 1;
    }

    /**
     * The baseline's noise can exceed wallprof's whole cost, so its own threads are the least that counts.
     */
    private void judgeCost(Result ours, Series peer) {
        double ratio = peer.median() / Math.max(ours.extraCores.median(), ours.ownCores.median());
        double leastRatio = peer.min() / Math.max(ours.extraCores.max(), ours.ownCores.max());
        Report.row("times cheaper", "%.1f (%.1f from the least favourable windows); target %d: %s", ratio,
            leastRatio, timesCheaper, Report.verdict(ratio >= timesCheaper));
    }
}
