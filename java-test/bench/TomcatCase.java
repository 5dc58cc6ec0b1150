package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The throughput and the p99 latency that a real Tomcat loses to each recorder, under wrk on loopback.
 *
 * <p>The server is java-test/servers/OrderHistory.java, with Tomcat's default 200 workers. wrk has more
 * connections than that, and the cores are saturated, so all of a recorder's CPU is taken from the requests.
 * wrk and the {@link Backend} share those cores.
 *
 * <p>A machine's speed drifts by more than the 1% in question. So one JVM goes through many windows (none, A,
 * none, B, none...), each of which is one run of wrk, and a recorded window is compared with the mean of its
 * two neighbours. Start and stop fall between windows, without load. Each window follows a short load that is
 * not measured, in which a recorder meets the common stacks. It meets the rare ones in the window, which
 * counts against it.
 */
final class TomcatCase extends Case {
    private static final double TARGET_PERCENT = 1;
    private static final List<String> FLAGS = Arrays.asList("-Xms1g", "-Xmx1g");
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final int CONNECTIONS = 256;
    /** Short enough for 200 workers to saturate the cores. */
    private static final int BACKEND_MS = Math.max(2, 40 / CORES);
    private static final double SATURATED_PERCENT = 95;
    private static final int WINDOW_SECONDS = 1;
    private static final int SETTLE_MS = 300;
    private static final double WINDOWS_PER_SECOND_ASKED = 2.4;
    private static final int WARM_UP_STEP_MS = 2_000;
    private static final int MAX_WARM_UP_STEPS = 15;

    /** What a recorder's windows lost beside their neighbours, in percent. */
    private static final class Losses {
        final Series throughput = new Series();
        final Series p99 = new Series();

        void add(Wrk before, Wrk during, Wrk after) {
            throughput.add(100
                * (1 - 2 * during.requestsPerSecond / (before.requestsPerSecond + after.requestsPerSecond)));
            p99.add(100 * (2 * during.p99Ms / (before.p99Ms + after.p99Ms) - 1));
        }
    }

    /** The windows of one JVM. */
    private static final class Run {
        final Map<Recorder, Losses> losses = new LinkedHashMap<>();
        final Series plainRate = new Series();
        final Series plainP99Ms = new Series();
        final Series busyPercent = new Series();
        final Series wallprofCores = new Series();
        final Series latePercent = new Series();
        private final Target target;
        private final String page;

        Run(Target target, List<Recorder> recorders) throws IOException {
            this.target = target;
            page = "http://127.0.0.1:" + target.ask("port") + "/orders?wait=";
            recorders.forEach(recorder -> losses.put(recorder, new Losses()));
        }

        /** A recorder's first start and the first full load each discard compiled code. */
        void warmUp() throws IOException {
            for (Recorder recorder : losses.keySet()) {
                recorder.startOnAll(target);
                Wrk.runBriefly(page + BACKEND_MS, CORES, 1000);
                recorder.stop(target);
            }
            awaitCompilers();
            for (Recorder recorder : losses.keySet()) {
                recorder.startOnAll(target);
                load(1000);
                recorder.stop(target);
            }
            if (!awaitCompilers()) {
                Report.row("warning", "the JIT was still compiling after the warm-up");
            }
            load(1000);
        }

        /** Under a light load, because the compilers would get little CPU beside 200 workers. */
        private boolean awaitCompilers() throws IOException {
            for (int i = 0; i < MAX_WARM_UP_STEPS; i++) {
                long beforeMs = Long.parseLong(target.ask("compiled"));
                Wrk.runBriefly(page + 0, CORES, WARM_UP_STEP_MS);
                if (Long.parseLong(target.ask("compiled")) - beforeMs < WARM_UP_STEP_MS / 10) {
                    return true;
                }
            }
            return false;
        }

        void measure(int windows) throws IOException {
            CpuMeter meter = new CpuMeter(target);
            Wrk before = plainWindow();
            for (int i = 0; i < windows; i++) {
                for (Recorder recorder : losses.keySet()) {
                    Wrk during = recordedWindow(recorder, meter);
                    Wrk after = plainWindow();
                    losses.get(recorder).add(before, during, after);
                    before = after;
                }
            }
        }

        private Wrk plainWindow() throws IOException {
            load(SETTLE_MS);
            double idleBefore = idleCoreSeconds();
            Wrk window = new Wrk(page + BACKEND_MS, CONNECTIONS, WINDOW_SECONDS);
            busyPercent.add(100 * (1 - (idleCoreSeconds() - idleBefore) / (CORES * WINDOW_SECONDS)));
            plainRate.add(window.requestsPerSecond);
            plainP99Ms.add(window.p99Ms);
            awaitIdle();
            return window;
        }

        private Wrk recordedWindow(Recorder recorder, CpuMeter meter) throws IOException {
            recorder.startOnAll(target);
            load(SETTLE_MS);
            double secondsBefore = meter.wallprofSeconds();
            long startNs = System.nanoTime();
            Wrk window = new Wrk(page + BACKEND_MS, CONNECTIONS, WINDOW_SECONDS);
            if (recorder instanceof Wallprof) {
                wallprofCores.add(
                    (meter.wallprofSeconds() - secondsBefore) * 1e9 / (System.nanoTime() - startNs));
                latePercent.add(((Wallprof) recorder).latePercent(target));
            }
            awaitIdle();
            recorder.stop(target);
            return window;
        }

        /** The full load, but not measured. */
        private void load(int ms) throws IOException {
            Wrk.runBriefly(page + BACKEND_MS, CONNECTIONS, ms);
            awaitIdle();
        }

        /** wrk leaves a request behind on each connection. */
        private void awaitIdle() throws IOException {
            target.ask("idle");
        }

        private static double idleCoreSeconds() throws IOException {
            return Double.parseDouble(Files.readAllLines(Paths.get("/proc/uptime")).get(0).split(" ")[1]);
        }
    }

    TomcatCase() {
        super("tomcat",
            "throughput and p99 latency lost by Tomcat under wrk, with " + CONNECTIONS + " connections");
    }

    @Override
    void run(Settings settings, Path jdk) throws IOException {
        String classPath = System.getProperty("bench.servers", "");
        String lack = lack(classPath, jdk);
        if (lack != null) {
            Report.row("skipped", "needs %s", lack);
            return;
        }
        int windows = (int) (WINDOWS_PER_SECOND_ASKED * settings.rounds * settings.seconds);
        try (Backend backend = new Backend();
             Target target = new Target(jdk, FLAGS, classPath, "OrderHistory", backend.port())) {
            Run run = new Run(target, settings.recorders());
            run.warmUp();
            run.measure(windows);
            print(run, windows);
            if (settings.wallprof != null) {
                judge(run, settings.wallprof);
            }
        }
    }

    /** What is missing, or null. */
    private static String lack(String classPath, Path jdk) throws IOException {
        if (!Wrk.isInstalled()) {
            return "wrk on the PATH; on Debian, apt-get install wrk";
        }
        if (classPath.isEmpty()) {
            return "`make workloads-servers` to succeed; `scripts/setup.sh test` installs the jars";
        }
        return Target.javaVersion(jdk).startsWith("1.") ? "JDK 11 or later" : null;
    }

    private static void print(Run run, int windows) {
        Report.row("no profiler", "%s requests a second; p99 %s ms; cores %.0f%% busy",
            run.plainRate.summary("%.0f"), run.plainP99Ms.summary("%.0f"), run.busyPercent.median());
        if (run.busyPercent.median() < SATURATED_PERCENT) {
            Report.row("warning", "the cores were not saturated, so the losses are too low");
        }
        run.losses.forEach((recorder, lost) -> {
            Report.row(recorder.name(),
                "throughput lost: mean %.2f%%, standard error %.2f; median %.2f%%; %d windows",
                lost.throughput.mean(), lost.throughput.standardError(), lost.throughput.median(), windows);
            Report.row("", "p99 longer by: mean %.1f%%, standard error %.1f; median %.1f%%", lost.p99.mean(),
                lost.p99.standardError(), lost.p99.median());
        });
    }

    private static void judge(Run run, Wallprof wallprof) {
        Losses ours = run.losses.get(wallprof);
        Report.row("own threads",
            "wallprof's used %s cores, or %.2f%% of all cores; %.1f%% of its ticks were late",
            run.wallprofCores.summary("%.4f"), 100 * run.wallprofCores.median() / CORES,
            run.latePercent.mean());
        Report.row("throughput", "wallprof lost %.2f%%%s", ours.throughput.mean(),
            Report.judgeLoss(ours.throughput, TARGET_PERCENT));
        Report.row(
            "p99", "wallprof lost %.1f%%%s", ours.p99.mean(), Report.judgeLoss(ours.p99, TARGET_PERCENT));
        run.losses.forEach((other, theirs) -> {
            if (other != wallprof) {
                Report.row("beside", "%s, target no more: throughput %s; p99 %s", other.name(),
                    judgeNoMore(ours.throughput, theirs.throughput), judgeNoMore(ours.p99, theirs.p99));
            }
        });
    }

    /** Decides only if the means are two standard errors apart. */
    private static String judgeNoMore(Series ours, Series theirs) {
        double excess = ours.mean() - theirs.mean();
        boolean clear = Math.abs(excess) > 2 * Math.hypot(ours.standardError(), theirs.standardError());
        return clear ? Report.verdict(excess < 0) : "unclear";
    }
}
