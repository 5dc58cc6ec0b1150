package bench;

import bench.Interleaving.Mode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * The throughput that {@link Requests} loses beside a JVM that never had the agent, by {@link Interleaving}.
 *
 * <p>The cores are saturated, so the loss includes the agent's own threads. The time that a piece of work
 * takes without the agent is printed too: the shorter it is on a machine, the more a switch weighs.
 */
final class VirtualLoadCase extends VirtualCase {
    private static final double TARGET_PERCENT = 5;
    private static final double TARGET_PERCENT_BEFORE_25 = 8;
    private static final List<Mode> MODES = Arrays.asList(Mode.NEVER, Mode.OFF, Mode.RECORDING);

    VirtualLoadCase() {
        super("virtual-load",
            Report.format("work lost by %,d virtual threads that saturate the cores", Requests.THREADS));
    }

    @Override
    void measure(Settings settings, Path jdk, int release) throws IOException {
        double targetPercent = release < 25 ? TARGET_PERCENT_BEFORE_25 : TARGET_PERCENT;
        Interleaving runs = new Interleaving(settings, MODES, () -> new Target(jdk, Requests.class));
        Series perSecond = runs.baseline(0);
        Report.row(Mode.NEVER.label, "%s pieces of work a second; %.1f us of a core for each, with its wait",
            perSecond.summary("%.0f"), 1e6 * Runtime.getRuntime().availableProcessors() / perSecond.median());
        for (Mode mode : MODES.subList(1, MODES.size())) {
            Series loss = runs.compare(mode, 0, (rate, baseline) -> 100 * (1 - rate / baseline));
            Report.row(mode.label, "mean %.2f%%, standard error %.2f; median %.2f%%%s", loss.mean(),
                loss.standardError(), loss.median(),
                mode == Mode.RECORDING ? Report.judgeLoss(loss, targetPercent) : "");
        }
    }
}
