package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * JDK Flight Recorder with the JDK's settings "profile", which come closest to a wall-clock profile at 10 ms.
 * JFR then samples a few running threads every 10 ms, and records each park, sleep, lock wait and socket read
 * of 10 ms or more with its stack. It also records much else, such as collections and allocations.
 */
final class Jfr implements Recorder {
    @Override
    public String name() {
        return "JFR";
    }

    @Override
    public void startOnAll(Target target) throws IOException {
        run(target, "JFR.start name=bench settings=profile", "Started recording");
    }

    @Override
    public Path stop(Target target) throws IOException {
        Path recording = target.file("recording.jfr");
        Files.deleteIfExists(recording);
        run(target, "JFR.stop name=bench filename=" + recording, "Stopped recording");
        return recording;
    }

    /** Only a diagnostic command's output tells whether it has failed. */
    private static void run(Target target, String command, String success) throws IOException {
        String output = target.jcmd(command);
        if (!output.contains(success)) {
            throw new IOException(command + " failed:\n" + output);
        }
    }
}
