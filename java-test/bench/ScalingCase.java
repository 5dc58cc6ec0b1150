package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * How wallprof's cost grows when one size of the job is ten times the usual one: the threads, the distinct
 * stacks, the requests a second, or the length of the recording.
 *
 * <p>Each job is a fresh JVM that runs {@link Service}, except that the long recording is the usual one, left
 * running. CPU is all that wallprof's own threads have used since the start. That includes the first sight of
 * each thread and stack, so the cores that they used at the end are printed too. Memory is measured as in
 * {@link MemoryCase}. The stacks and requests that are printed are counted, to show that the job did grow.
 */
final class ScalingCase extends Case {
    private static final int FACTOR = 10;
    private static final double MAX_LATE_PERCENT = 5;
    private static final int THREADS = 1_000;
    private static final int STACKS = 1_000;
    private static final int REQUESTS_PER_SECOND = 400;
    /** By default, long enough for the usual requests to go through ten times the usual stacks. */
    private static final int SECONDS_PER_SECOND_ASKED = 4;

    private static final class Cost {
        double cpuSeconds;
        /** In the last half of the usual length. */
        double endCores;
        double memoryMb;
        double requestsPerSecond;
        double latePercent;
        int stacks;
    }

    /** A recording of all threads, which starts once the JVM is calm. */
    private static final class Recording {
        private final Wallprof wallprof;
        private final Target target;
        private final int endSeconds;
        private final CpuMeter meter;
        private final double beforeMb;
        private final long startNs;
        private final long requestsBefore;

        Recording(Settings settings, Target target) throws IOException, InterruptedException {
            wallprof = settings.wallprof;
            this.target = target;
            endSeconds = usualSeconds(settings) / 2;
            Thread.sleep(MemoryCase.CALM_MS);
            meter = new CpuMeter(target);
            beforeMb = target.residentMb();
            wallprof.startOnAll(target);
            startNs = System.nanoTime();
            requestsBefore = requests();
        }

        Cost costAfter(int seconds) throws IOException, InterruptedException {
            sleepUntil(seconds - endSeconds);
            double earlierCpuSeconds = meter.wallprofSeconds();
            sleepUntil(seconds);
            Cost cost = new Cost();
            cost.cpuSeconds = meter.wallprofSeconds();
            cost.endCores = (cost.cpuSeconds - earlierCpuSeconds) / endSeconds;
            cost.requestsPerSecond = (requests() - requestsBefore) * 1e9 / (System.nanoTime() - startNs);
            cost.memoryMb = target.residentMb() - beforeMb;
            cost.latePercent = wallprof.latePercent(target);
            Path collapsed = target.file("dump.collapsed");
            wallprof.dump(target, collapsed);
            cost.stacks = Files.readAllLines(collapsed).size();
            return cost;
        }

        private long requests() throws IOException {
            return Long.parseLong(target.ask("requests"));
        }

        private void sleepUntil(int seconds) throws InterruptedException {
            Thread.sleep(Math.max(0, seconds * 1000L - (System.nanoTime() - startNs) / 1_000_000));
        }
    }

    ScalingCase() {
        super("scaling",
            Report.format(
                "wallprof's cost at %d times %,d threads, %,d stacks, %d requests a second, or the length",
                FACTOR, THREADS, STACKS, REQUESTS_PER_SECOND));
    }

    @Override
    void run(Settings settings, Path jdk) throws IOException, InterruptedException {
        if (settings.wallprof == null) {
            Report.row("skipped", "needs --agent");
            return;
        }
        int seconds = usualSeconds(settings);
        Cost usual;
        try (Target target = new Target(jdk, Service.class, THREADS, STACKS, REQUESTS_PER_SECOND)) {
            Recording recording = new Recording(settings, target);
            usual = recording.costAfter(seconds);
            print("usual, " + seconds + " s", usual);
            compare("length", recording.costAfter(FACTOR * seconds), usual);
            settings.wallprof.stop(target);
        }
        compare("threads", measure(settings, jdk, FACTOR * THREADS, STACKS, REQUESTS_PER_SECOND), usual);
        compare("stacks", measure(settings, jdk, THREADS, FACTOR * STACKS, REQUESTS_PER_SECOND), usual);
        compare("requests", measure(settings, jdk, THREADS, STACKS, FACTOR * REQUESTS_PER_SECOND), usual);
    }

    private static int usualSeconds(Settings settings) {
        return SECONDS_PER_SECOND_ASKED * settings.seconds;
    }

    private static Cost measure(Settings settings, Path jdk, int threads, int stacks, int requestsPerSecond)
        throws IOException, InterruptedException {
        try (Target target = new Target(jdk, Service.class, threads, stacks, requestsPerSecond)) {
            Cost cost = new Recording(settings, target).costAfter(usualSeconds(settings));
            settings.wallprof.stop(target);
            return cost;
        }
    }

    private static void print(String job, Cost cost) {
        Report.row(job, "CPU %.3f s, %.4f cores at the end; %+.1f MB; %,d stacks, %,.0f requests a second",
            cost.cpuSeconds, cost.endCores, cost.memoryMb, cost.stacks, cost.requestsPerSecond);
        if (cost.latePercent > MAX_LATE_PERCENT) {
            Report.row("warning", "%.0f%% of the ticks were late, so the cost is too low", cost.latePercent);
        }
    }

    private static void compare(String size, Cost cost, Cost usual) {
        print(FACTOR + " x " + size, cost);
        double cpu = cost.cpuSeconds / usual.cpuSeconds;
        double endCores = cost.endCores / usual.endCores;
        double memory = cost.memoryMb / usual.memoryMb;
        Report.row("", "times the usual: CPU %.1f, at the end %.1f; memory %.1f; target at most %d: %s", cpu,
            endCores, memory, FACTOR, Report.verdict(Math.max(Math.max(cpu, endCores), memory) <= FACTOR));
    }
}
