package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A JVM that runs a workload, as the driver sees it. {@link Commands} is the other end. */
final class Target implements AutoCloseable {
    private static final List<String> JVM_FLAGS = Arrays.asList(
        // A heap that is resident from the start does not show up as a profiler's memory.
        "-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch",
        // async-profiler's manual asks for this where it is attached late.
        "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints",
        // The first attach should not pay for starting the listener.
        "-XX:+StartAttachListener",
        // Older JDKs lack the next two. A thread that ends would hide its time from CpuMeter.
        "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+EnableDynamicAgentLoading",
        "-XX:-UseDynamicNumberOfCompilerThreads");

    final String pid;
    private final Process process;
    private final BufferedReader answers;
    private final PrintStream commands;
    private final Path directory = Files.createTempDirectory("wallprof-bench");

    /** Returns once the workload has warmed up. */
    Target(Path jdk, Class<?> workload, Object... args) throws IOException {
        this(jdk, Collections.emptyList(), workload, args);
    }

    /** The same with flags that override the usual ones. */
    Target(Path jdk, List<String> flags, Class<?> workload, Object... args) throws IOException {
        this(jdk, flags, System.getProperty("java.class.path"), workload.getName(), args);
    }

    /** The same for a workload with a class path of its own, in which each path is absolute. */
    Target(Path jdk, List<String> flags, String classPath, String workload, Object... args)
        throws IOException {
        List<String> command = new ArrayList<>();
        command.add(jdk.resolve("bin/java").toString());
        command.addAll(JVM_FLAGS);
        command.addAll(flags);
        command.addAll(Arrays.asList("-cp", classPath, workload));
        for (Object arg : args) {
            command.add(arg.toString());
        }
        process = new ProcessBuilder(command)
                      .directory(directory.toFile())
                      .redirectError(ProcessBuilder.Redirect.INHERIT)
                      .start();
        answers = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
        commands = new PrintStream(process.getOutputStream(), true);
        try {
            pid = nextAnswer();
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    static String javaVersion(Path jdk) throws IOException {
        String banner = outputOf(jdk.resolve("bin/java").toString(), "-version");
        return banner.replaceFirst("(?s).*? version \"([^\"]*)\".*", "$1");
    }

    String ask(String command) throws IOException {
        commands.println(command);
        return nextAnswer();
    }

    /** A path in the JVM's working directory, which close removes. */
    Path file(String name) {
        return directory.resolve(name);
    }

    /** smaps_rollup counts pages, where VmRSS is an estimate. */
    double residentMb() throws IOException {
        for (String line : Files.readAllLines(Paths.get("/proc", pid, "smaps_rollup"))) {
            if (line.startsWith("Rss:")) {
                return Long.parseLong(line.split(" +")[1]) / 1024.0;
            }
        }
        throw new IOException("the workload's JVM ended early");
    }

    /** Returns when the agent's Agent_OnAttach has. */
    void attach(Path library, String options) throws IOException {
        // jattach's exit code misses some failures. The agent's own code is the last word of its output.
        String output = outputOf("jattach", pid, "load", library.toString(), "true", options);
        if (!output.matches("(?s).*\n(return code: )?0")) {
            throw new IOException(library.getFileName() + " failed on " + options + ":\n" + output);
        }
    }

    /** Returns the output of a diagnostic command. */
    String jcmd(String command) throws IOException {
        return outputOf("jattach", pid, "jcmd", command);
    }

    @Override
    public void close() {
        commands.close();
        try {
            if (!process.waitFor(20, TimeUnit.SECONDS)) {
                process.destroyForcibly();
            }
        } catch (InterruptedException e) {
            process.destroyForcibly();
            Thread.currentThread().interrupt();
        }
        delete(directory.toFile());
    }

    private static void delete(File file) {
        if (file.isDirectory()) {
            Arrays.stream(file.listFiles()).forEach(Target::delete);
        }
        file.delete();
    }

    private String nextAnswer() throws IOException {
        for (String line; (line = answers.readLine()) != null;) {
            if (line.startsWith(Commands.ANSWER)) {
                return line.substring(Commands.ANSWER.length());
            }
            System.err.println(line);
        }
        throw new IOException("the workload's JVM ended early");
    }

    /** Runs a program to its end, and returns its stdout and stderr. */
    static String outputOf(String... command) throws IOException {
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (BufferedReader output =
                 new BufferedReader(new InputStreamReader(child.getInputStream(), UTF_8))) {
            return output.lines().collect(Collectors.joining("\n")).trim();
        }
    }
}
