package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The benchmark's driver: the table of cases, and the loop over them. scripts/bench.sh starts it. */
public final class Bench {
    // clang-format off
    private static final List<Case> CASES = Arrays.asList(
        new CpuCase("waking10k", new Pool.Shape(10_000, 16, 20).withParkedWakingEvery(30), CpuCase.Sampled.ALL, 25),
        new CpuCase("all10k", new Pool.Shape(10_000, 16, 20), CpuCase.Sampled.ALL, 50),
        new CpuCase("pool10k", new Pool.Shape(10_000, 16, 20), CpuCase.Sampled.POOL, 100),
        new CpuCase("all2k", new Pool.Shape(2_000, 16, 20), CpuCase.Sampled.ALL, 12),
        new CpuCase("all200", new Pool.Shape(0, 200, 22), CpuCase.Sampled.ALL, 8),
        new CpuCase("busy200", new Pool.Shape(0, 200, 45), CpuCase.Sampled.ALL, 3),
        new CpuCase("deep200", new Pool.Shape(0, 200, 45, 200), CpuCase.Sampled.ALL, 3),
        new ThroughputCase(),
        new TomcatCase(),
        new MemoryCase(new Pool.Shape(10_000, 16, 20)),
        new ScalingCase(),
        new WriteCase(),
        new LoadCase(),
        new AttachCase(),
        new VirtualLoadCase(),
        new VirtualSwitchCase(),
        new VirtualMillionCase());
    // clang-format on

    public static void main(String[] args) throws InterruptedException {
        if (Arrays.asList(args).contains("--help") || Arrays.asList(args).contains("-h")) {
            printHelp();
            return;
        }
        try {
            Settings settings = new Settings(args);
            run(settings, select(settings.caseNames));
        } catch (Settings.UsageException e) {
            System.err.println("bench: " + e.getMessage() + "; see --help");
            System.exit(2);
        } catch (IOException e) {
            System.err.println("bench: " + e.getMessage());
            System.exit(1);
        }
    }

    private static void run(Settings settings, List<Case> cases) throws IOException, InterruptedException {
        Report.line("Linux %s, %d cores; interval %d ms; --rounds %d --seconds %d; median (least to most)",
            System.getProperty("os.version"), Runtime.getRuntime().availableProcessors(),
            Profiler.INTERVAL_MS, settings.rounds, settings.seconds);
        for (Path jdk : settings.jdks) {
            Report.line("%n== JDK %s", Target.javaVersion(jdk));
            for (Case each : cases) {
                Report.line("%n%s: %s", each.name, each.description);
                each.run(settings, jdk);
            }
        }
    }

    private static List<Case> select(List<String> names) throws Settings.UsageException {
        List<Case> selected = new ArrayList<>();
        for (String name : names) {
            selected.add(CASES.stream()
                             .filter(each -> each.name.equals(name))
                             .findFirst()
                             .orElseThrow(() -> new Settings.UsageException("no case is named " + name)));
        }
        return selected.isEmpty() ? CASES : selected;
    }

    private static void printHelp() {
        Report.line("%s%nCases (default: all):", Settings.USAGE);
        for (Case each : CASES) {
            Report.line("  %-15s %s", each.name, each.description);
        }
    }
}
