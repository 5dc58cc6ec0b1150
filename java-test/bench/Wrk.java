package bench;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One run of the load generator wrk. Each connection sends its next request as soon as it has an answer. */
final class Wrk {
    private static final Pattern RATE = Pattern.compile("Requests/sec: +([0-9.]+)");
    private static final Pattern P99 = Pattern.compile(" 99% +([0-9.]+)(us|ms|s)");

    final double requestsPerSecond;
    final double p99Ms;

    /** Throws if a request fails. */
    Wrk(String url, int connections, int seconds) throws IOException {
        String output = Target.outputOf(command(url, connections, seconds).toArray(new String[0]));
        Matcher rate = RATE.matcher(output);
        Matcher p99 = P99.matcher(output);
        if (!rate.find() || !p99.find() || output.contains("Non-2xx") || output.contains("Socket errors")) {
            throw new IOException("wrk failed:\n" + output);
        }
        requestsPerSecond = Double.parseDouble(rate.group(1));
        if (requestsPerSecond == 0) {
            throw new IOException("wrk got no answer:\n" + output);
        }
        p99Ms = Double.parseDouble(p99.group(1)) * msPer(p99.group(2));
    }

    static boolean isInstalled() {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
            .anyMatch(folder -> Files.isExecutable(Paths.get(folder, "wrk")));
    }

    /** A load that is not measured, and may be shorter than wrk's least duration of a second. */
    static void runBriefly(String url, int connections, int ms) throws IOException {
        List<String> command = new ArrayList<>(Arrays.asList("timeout", Double.toString(ms / 1000.0)));
        command.addAll(command(url, connections, ms / 1000 + 1));
        Target.outputOf(command.toArray(new String[0]));
    }

    private static List<String> command(String url, int connections, int seconds) {
        int threads = Math.min(connections, 1 + Runtime.getRuntime().availableProcessors() / 8);
        return Arrays.asList("wrk", "--latency", "--timeout", "30s", "-t" + threads, "-c" + connections,
            "-d" + seconds + "s", url);
    }

    private static double msPer(String unit) {
        switch (unit) {
            case "us":
                return 0.001;
            case "ms":
                return 1;
            default:
                return 1000;
        }
    }
}
