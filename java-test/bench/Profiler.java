package bench;

import java.io.IOException;
import java.nio.file.Path;

/** A wall-clock profiler: a recorder that counts every thread's time in ticks. */
interface Profiler extends Recorder {
    int INTERVAL_MS = 10;

    /** Samples only the workers of a target that runs {@link Pool}. */
    void startOnPool(Target target) throws IOException;

    /** Writes what is recorded so far, in the format that the file's ending names. */
    void dump(Target target, Path file) throws IOException;

    /** A request that does next to nothing. */
    void status(Target target) throws IOException;

    /** The recording is collapsed stacks, counted in ticks. */
    @Override Path stop(Target target) throws IOException;
}
