package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;

/**
 * Compares JVMs that run the same workload, each with wallprof in another mode.
 *
 * <p>Connecting any JVMTI agent slows virtual threads for the JVM's whole life, so one JVM cannot be its own
 * baseline. The JVMs of a set take turns in short windows, in an order that reverses each time. Outside its
 * turn a JVM neither works nor records, so that it takes nothing from the others. Two JVMs also differ by
 * the luck of their compilers and heaps, which no number of windows evens out. So each set is of fresh JVMs
 * and yields one value, and the standard error is that between sets.
 *
 * <p>The workload must work only during a command. That is a number of milliseconds, and the answer is one
 * or more figures, separated by spaces.
 */
final class Interleaving {
    enum Mode {
        NEVER("no agent"),
        IDLE("agent idle"),
        OFF("virtual=off"),
        RECORDING("recording");

        final String label;

        Mode(String label) {
            this.label = label;
        }
    }

    interface Launcher {
        Target launch() throws IOException;
    }

    private static final int SETS_PER_ROUND = 2;
    private static final int ROUNDS_PER_SECOND_ASKED = 2;
    private static final int WARM_UP_MS = 800;
    private static final int WINDOW_MS = 200;

    private final Settings settings;
    /** For each set and mode, the answers of its windows. */
    private final List<Map<Mode, List<String>>> sets = new ArrayList<>();

    /** Takes all the measurements. modes must hold NEVER. */
    Interleaving(Settings settings, List<Mode> modes, Launcher launcher) throws IOException {
        this.settings = settings;
        List<Mode> order = new ArrayList<>(modes);
        for (int i = 0; i < SETS_PER_ROUND * settings.rounds; i++) {
            sets.add(measureSet(order, launcher));
            Collections.rotate(order, 1);
        }
    }

    /** For each set, what compare makes of a mode's mean of that figure and the mean without the agent. */
    Series compare(Mode mode, int figure, DoubleBinaryOperator compare) {
        Series series = new Series();
        for (Map<Mode, List<String>> set : sets) {
            series.add(compare.applyAsDouble(mean(set.get(mode), figure), mean(set.get(Mode.NEVER), figure)));
        }
        return series;
    }

    Series baseline(int figure) {
        return compare(Mode.NEVER, figure, (same, baseline) -> baseline);
    }

    private Map<Mode, List<String>> measureSet(List<Mode> modes, Launcher launcher) throws IOException {
        Map<Mode, Target> targets = new EnumMap<>(Mode.class);
        Map<Mode, List<String>> answers = new EnumMap<>(Mode.class);
        List<Mode> order = new ArrayList<>(modes);
        try {
            for (Mode mode : order) {
                targets.put(mode, launcher.launch());
                answers.put(mode, new ArrayList<>());
                warmUp(targets.get(mode), mode);
            }
            for (int i = 0; i < ROUNDS_PER_SECOND_ASKED * settings.seconds; i++) {
                for (Mode mode : order) {
                    answers.get(mode).add(runWindow(targets.get(mode), mode, WINDOW_MS));
                }
                Collections.reverse(order);
            }
        } finally {
            targets.values().forEach(Target::close);
        }
        return answers;
    }

    /** Mostly in the mode itself, because the agent's arrival can discard compiled code. */
    private void warmUp(Target target, Mode mode) throws IOException {
        runWindow(target, mode == Mode.IDLE ? Mode.RECORDING : mode, WINDOW_MS / 4);
        runWindow(target, mode, WARM_UP_MS);
    }

    private String runWindow(Target target, Mode mode, int ms) throws IOException {
        if (mode == Mode.NEVER || mode == Mode.IDLE) {
            return target.ask(Integer.toString(ms));
        }
        settings.wallprof.start(target, mode == Mode.OFF ? ",virtual=off" : "");
        String answer = target.ask(Integer.toString(ms));
        settings.wallprof.stop(target);
        return answer;
    }

    private static double mean(List<String> answers, int figure) {
        return answers.stream().mapToDouble(each -> Double.parseDouble(each.split(" ")[figure])).sum()
            / answers.size();
    }
}
