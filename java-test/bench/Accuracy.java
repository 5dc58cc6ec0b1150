package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * Holds one profiler's recordings of {@link Pool} against what the workers timed, summed over all rounds.
 *
 * <p>A sample has its true stack if its frames lead from Thread.run through the workload's methods in an
 * order that can occur, and none is [unknown...] or [overflow]. Native frames are ignored.
 *
 * <p>Parked threads cannot mark the timed period without waking. Their samples count in the proportion in
 * which the workers' fell inside it.
 */
final class Accuracy {
    private static final double TICK_NS = Profiler.INTERVAL_MS * 1e6;
    private static final String PARKED = "Pool$Parked.run";
    private static final String UNTIMED = "Worker.run;Worker.cycle";
    private static final String TIMED = "Worker.run;Worker.timedCycle;Worker.cycle";

    private final double parkedPerWorker;
    private final String underWorker;
    private final double[] truePhaseNs = new double[Worker.PHASES.size()];
    private final double[] recordedPhaseNs = new double[Worker.PHASES.size()];
    private double recordedWorkerNs;
    private double recordedParkedNs;

    Accuracy(int sampledParked, int workers, int depth) {
        this.underWorker = String.join("", Collections.nCopies(depth + 1, "Pool.runUnder;"));
        parkedPerWorker = (double) sampledParked / workers;
    }

    /** timings is the answer to Pool.END, for a period that lies within the recording. */
    void add(Path collapsed, String timings) throws IOException {
        String[] phaseNs = timings.split(" ");
        Arrays.setAll(truePhaseNs, i -> truePhaseNs[i] + Long.parseLong(phaseNs[i]));

        List<String> lines = Files.readAllLines(collapsed);
        Arrays.setAll(recordedPhaseNs,
            i -> recordedPhaseNs[i] + nsUnder(TIMED + ";Worker." + Worker.PHASES.get(i), lines));
        double timedNs = nsUnder(TIMED, lines);
        recordedWorkerNs += timedNs;
        if (timedNs > 0) {
            recordedParkedNs += nsUnder(PARKED, lines) * timedNs / (timedNs + nsUnder(UNTIMED, lines));
        }
    }

    /** Of the time of all the workload's sampled threads. Over 100 if a profiler counts too much. */
    double recordedPercent() {
        return 100 * (recordedWorkerNs + recordedParkedNs) / (sum(truePhaseNs) * (1 + parkedPerWorker));
    }

    /** Of the workers' time alone, which thousands of parked threads would swamp. */
    double workersRecordedPercent() {
        return 100 * recordedWorkerNs / sum(truePhaseNs);
    }

    /** The largest gap between a phase's share of the workers' samples and its share of their time. */
    double shareErrorPoints() {
        double worst = 0;
        for (int i = 0; i < truePhaseNs.length; i++) {
            double gap = recordedPhaseNs[i] / recordedWorkerNs - truePhaseNs[i] / sum(truePhaseNs);
            worst = Math.max(worst, Math.abs(gap));
        }
        return 100 * worst;
    }

    private double nsUnder(String callers, List<String> lines) {
        long ticks = 0;
        for (String line : lines) {
            int space = line.lastIndexOf(' ');
            if (workloadFrames(line.substring(0, space)).startsWith(callers)) {
                ticks += Long.parseLong(line.substring(space + 1));
            }
        }
        return ticks * TICK_NS;
    }

    /** The frames in this package, without its name; empty if the stack is not whole. */
    private String workloadFrames(String stack) {
        String dotted = stack.replace('/', '.');
        if (!dotted.contains("java.lang.Thread.run;") || dotted.contains("[unknown")
            || dotted.contains("[overflow")) {
            return "";
        }
        String frames =
            Arrays.stream(dotted.split(";"))
                .filter(frame
                    -> frame.startsWith("bench.") && !frame.toLowerCase(Locale.ROOT).contains("$lambda")
                        && !frame.contains(".lambda$"))
                .map(frame -> frame.substring("bench.".length()))
                .collect(Collectors.joining(";"));
        if (frames.startsWith(underWorker)) {
            return frames.substring(underWorker.length());
        }
        return frames.startsWith(PARKED) ? frames : "";
    }

    private static double sum(double[] values) {
        return Arrays.stream(values).sum();
    }
}
