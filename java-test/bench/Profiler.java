package bench;

import java.io.IOException;
import java.nio.file.Path;

/** A profiler, driven by attach. Each call returns when the profiler has done it. */
interface Profiler {
    int INTERVAL_MS = 10;

    String name();

    void startOnAll(Target target) throws IOException;

    /** Samples only the workers of a target that runs {@link Pool}. */
    void startOnPool(Target target) throws IOException;

    /** Writes what is recorded so far, in the format that the file's ending names. */
    void dump(Target target, Path file) throws IOException;

    /** A request that does next to nothing. */
    void status(Target target) throws IOException;

    /** Returns the recording: collapsed stacks, counted in ticks. The next stop overwrites it. */
    Path stop(Target target) throws IOException;
}
