package bench;

import java.io.IOException;
import java.nio.file.Path;

/** Records what a JVM does, driven by attach. Each call returns when the recorder has done it. */
interface Recorder {
    String name();

    void startOnAll(Target target) throws IOException;

    /** Returns the recording. The next stop overwrites it. */
    Path stop(Target target) throws IOException;
}
