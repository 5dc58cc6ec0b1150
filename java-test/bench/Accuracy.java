package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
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
    private static final String PARKED = "Idler.run";
    private static final String UNTIMED = "Worker.run;Worker.cycle";

    /** The true and the recorded time of the phases that are called from one place. */
    static final class Phases {
        private final String callers;
        private final List<String> names;
        private final double[] trueNs;
        private final double[] recordedNs;
        private double recordedTotalNs;

        private Phases(String callers, List<String> names) {
            this.callers = callers;
            this.names = names;
            trueNs = new double[names.size()];
            recordedNs = new double[names.size()];
        }

        boolean hasTime() {
            return sum(trueNs) > 0;
        }

        double recordedPercent() {
            return 100 * recordedTotalNs / sum(trueNs);
        }

        /** The largest gap between a phase's share of the samples and its share of the time. */
        double shareErrorPoints() {
            double worst = 0;
            for (int i = 0; i < trueNs.length; i++) {
                worst = Math.max(worst, Math.abs(recordedNs[i] / recordedTotalNs - trueNs[i] / sum(trueNs)));
            }
            return 100 * worst;
        }
    }

    /** These two are judged alone, since the idle time of thousands of threads would swamp them. */
    final Phases workers = new Phases("Worker.run;Worker.timedCycle;Worker.cycle", Worker.PHASES);
    final Phases requests = new Phases("Idler.run;Idler.timedRequest;Idler.request", Idler.PHASES);

    private final double parkedPerWorker;
    private final String underWorker;
    private double recordedParkedNs;

    Accuracy(int sampledParked, int workers, int depth) {
        this.underWorker = String.join("", Collections.nCopies(depth + 1, "Pool.runUnder;"));
        parkedPerWorker = (double) sampledParked / workers;
    }

    /** timings is the answer to Pool.END, for a period that lies within the recording. */
    void add(Path collapsed, String timings) throws IOException {
        Iterator<String> trueNs = Arrays.asList(timings.split(" ")).iterator();
        List<String> lines = Files.readAllLines(collapsed);
        double timedNs = add(workers, trueNs, lines);
        add(requests, trueNs, lines);
        if (timedNs > 0) {
            recordedParkedNs += nsUnder(PARKED, lines) * timedNs / (timedNs + nsUnder(UNTIMED, lines));
        }
    }

    /** Returns the recorded time. */
    private double add(Phases phases, Iterator<String> trueNs, List<String> lines) {
        for (int i = 0; i < phases.names.size(); i++) {
            phases.trueNs[i] += Long.parseLong(trueNs.next());
            phases.recordedNs[i] += nsUnder(phases.callers + ";Worker." + phases.names.get(i), lines);
        }
        double timedNs = nsUnder(phases.callers, lines);
        phases.recordedTotalNs += timedNs;
        return timedNs;
    }

    /** Of the time of all the workload's sampled threads. Over 100 if a profiler counts too much. */
    double recordedPercent() {
        return 100 * (workers.recordedTotalNs + recordedParkedNs)
            / (sum(workers.trueNs) * (1 + parkedPerWorker));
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
