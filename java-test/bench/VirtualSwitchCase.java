package bench;

import bench.Interleaving.Mode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The time added to a virtual thread's switch (one unmount and one mount) and to a spawn (from its creation
 * to its end), beside a JVM that never had the agent: {@link Switches}, by {@link Interleaving}.
 *
 * <p>There is one carrier, so the figures are elapsed time on it, free of contention. They leave out what the
 * agent's threads do on other cores, which {@link VirtualLoadCase} includes. They have no target.
 */
final class VirtualSwitchCase extends VirtualCase {
    private static final List<Mode> MODES = Arrays.asList(Mode.values());
    private static final List<String> FLAGS =
        Collections.singletonList("-Djdk.virtualThreadScheduler.parallelism=1");

    VirtualSwitchCase() {
        super("virtual-switch", "time added to a virtual thread's switch and to its spawn");
    }

    @Override
    void measure(Settings settings, Path jdk, int release) throws IOException {
        Interleaving runs = new Interleaving(settings, MODES, () -> new Target(jdk, FLAGS, Switches.class));
        Report.row(Mode.NEVER.label, "switch %s; spawn %s", describe("%.0f", runs.baseline(Switches.SWITCH)),
            describe("%.0f", runs.baseline(Switches.SPAWN)));
        for (Mode mode : MODES.subList(1, MODES.size())) {
            Report.row(mode.label, "switch %s; spawn %s", added(runs, mode, Switches.SWITCH),
                added(runs, mode, Switches.SPAWN));
        }
    }

    private static String added(Interleaving runs, Mode mode, int figure) {
        return describe("%+.0f", runs.compare(mode, figure, (ns, baselineNs) -> ns - baselineNs));
    }

    private static String describe(String format, Series ns) {
        return Report.format(format + " ns, standard error %.0f", ns.mean(), ns.standardError());
    }
}
