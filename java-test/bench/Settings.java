package bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/** The command line. */
final class Settings {
    static final String USAGE = "Usage: scripts/bench.sh [OPTION]... [CASE]...\n"
        + "  --peer LIB   also measure async-profiler, from its libasyncProfiler.so\n"
        + "  --jdk HOME   run on this JDK; may be repeated (default: JAVA_HOME, or the java on the PATH)\n"
        + "  --rounds N   windows for each profiler (default 3)\n"
        + "  --seconds S  length of a window (default 2); throughput, tomcat and memory grow with\n"
        + "               N times S, scaling with S, and the virtual cases with each\n"
        + "  --agent LIB  measure this build of wallprof (default build/libwallprof.so)\n"
        + "  --command F  and this build of its command (default build/wallprof)\n";

    static final class UsageException extends Exception {
        private static final long serialVersionUID = 1;

        UsageException(String message) {
            super(message);
        }
    }

    /** Never empty. wallprof comes before the peer. */
    final List<Profiler> profilers = new ArrayList<>();
    final List<Path> jdks = new ArrayList<>();
    final List<String> caseNames = new ArrayList<>();
    Wallprof wallprof; // null if not given
    Profiler peer; // null if not given
    Path command; // null if not given
    int rounds = 3;
    int seconds = 2;

    Settings(String[] args) throws UsageException {
        for (Iterator<String> words = Arrays.asList(args).iterator(); words.hasNext();) {
            String word = words.next();
            if (word.startsWith("-")) {
                set(word, words.hasNext() ? words.next() : "");
            } else {
                caseNames.add(word);
            }
        }
        if (wallprof != null) {
            profilers.add(wallprof);
        }
        if (peer != null) {
            profilers.add(peer);
        }
        if (profilers.isEmpty()) {
            throw new UsageException("give --agent or --peer");
        }
        if (jdks.isEmpty()) {
            jdks.add(Paths.get(System.getProperty("java.home")));
        }
    }

    /** The profilers, and then JFR. */
    List<Recorder> recorders() {
        List<Recorder> recorders = new ArrayList<>(profilers);
        recorders.add(new Jfr());
        return recorders;
    }

    private void set(String option, String value) throws UsageException {
        switch (option) {
            case "--agent":
                wallprof = new Wallprof(file(option, value));
                break;
            case "--command":
                command = file(option, value);
                break;
            case "--peer":
                peer = new AsyncProfiler(file(option, value));
                break;
            case "--jdk":
                jdks.add(jdk(value));
                break;
            case "--rounds":
                rounds = count(option, value);
                break;
            case "--seconds":
                seconds = count(option, value);
                break;
            default:
                throw new UsageException("unknown option " + option);
        }
    }

    private static Path file(String option, String value) throws UsageException {
        if (!Files.isRegularFile(Paths.get(value))) {
            throw new UsageException(option + " needs a file, and '" + value + "' is not one");
        }
        return Paths.get(value).toAbsolutePath();
    }

    private static Path jdk(String value) throws UsageException {
        if (!Files.isExecutable(Paths.get(value, "bin", "java"))) {
            throw new UsageException("--jdk needs a JDK's home, and '" + value + "' has no bin/java");
        }
        return Paths.get(value).toAbsolutePath();
    }

    private static int count(String option, String value) throws UsageException {
        if (!value.matches("[1-9][0-9]{0,3}")) {
            throw new UsageException(option + " needs a whole number from 1 to 9999, not '" + value + "'");
        }
        return Integer.parseInt(value);
    }
}
