package bench;

import java.io.IOException;
import java.nio.file.Path;

/** One measurement. To add one, extend this and list it in {@link Bench}. */
abstract class Case {
    final String name;
    final String description;

    Case(String name, String description) {
        this.name = name;
        this.description = description;
    }

    /** Starts its own JVMs from jdk, prints its rows, and leaves nothing running. */
    abstract void run(Settings settings, Path jdk) throws IOException, InterruptedException;
}
