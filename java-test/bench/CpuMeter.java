package bench;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/**
 * Measures from outside how many cores a process uses, user and system time together.
 *
 * <p>The process's clock in /proc counts in 10 ms, too coarse for a profiler that uses a few ms a second. So
 * this adds up the threads' nanosecond clocks, each over the time between its own two readings. Reading
 * 10,000 takes a while: the first pass ends with the busiest and the newest threads and the second begins
 * with them, so that those are measured while the driver sleeps. The coarse clock, which also counts threads
 * that came or went, checks the sum.
 */
final class CpuMeter {
    /** USER_HZ is 100. */
    private static final double COARSE_TICK_NS = 1e7;

    static final class Usage {
        double cores;
        /** The part of it in threads that are younger than the meter: a profiler's own. */
        double newThreadCores;
        /** The part of that in threads named wallprof..., for a workload that starts threads too. */
        double wallprofCores;
    }

    private final String directory;
    private final byte[] buffer = new byte[1024];
    private final Map<String, Long> initialNs = new HashMap<>();

    CpuMeter(Target target) throws IOException {
        directory = "/proc/" + target.pid;
        for (String id : threadIds()) {
            initialNs.put(id, threadNs(id));
        }
    }

    Usage measure(int seconds) throws IOException, InterruptedException {
        String[] ids = threadIds();
        Arrays.sort(ids, Comparator.comparing(id -> initialNs.getOrDefault(id, Long.MAX_VALUE)));
        long[] usedNs = new long[ids.length];
        long[] readAtNs = new long[ids.length];
        for (int i = 0; i < ids.length; i++) {
            usedNs[i] = threadNs(ids[i]);
            readAtNs[i] = System.nanoTime();
        }
        double coarseCores = coarseCores(seconds);
        Usage usage = new Usage();
        for (int i = ids.length - 1; i >= 0; i--) {
            double cores = Math.max(0.0, threadNs(ids[i]) - usedNs[i]) / (System.nanoTime() - readAtNs[i]);
            usage.cores += cores;
            if (!initialNs.containsKey(ids[i])) {
                usage.newThreadCores += cores;
                usage.wallprofCores += isWallprofs(ids[i]) ? cores : 0;
            }
        }
        // User and system time are each rounded; the tenth allows for the threads' longer windows.
        if (coarseCores > 1.1 * usage.cores + 2 * COARSE_TICK_NS / (seconds * 1e9)) {
            Report.row("warning", "the threads used %.4f cores, the process %.4f", usage.cores, coarseCores);
        }
        return usage;
    }

    /** All the CPU time so far of the living threads named wallprof... that are younger than the meter. */
    double wallprofSeconds() throws IOException {
        long totalNs = 0;
        for (String id : threadIds()) {
            if (!initialNs.containsKey(id) && isWallprofs(id)) {
                totalNs += threadNs(id);
            }
        }
        return totalNs / 1e9;
    }

    private String[] threadIds() throws IOException {
        String[] ids = new File(directory, "task").list();
        if (ids == null) {
            throw new IOException("the workload's JVM ended early");
        }
        return ids;
    }

    private double coarseCores(int seconds) throws IOException, InterruptedException {
        long before = coarseTicks();
        long startNs = System.nanoTime();
        Thread.sleep(seconds * 1000L);
        return (coarseTicks() - before) * COARSE_TICK_NS / (System.nanoTime() - startNs);
    }

    private long coarseTicks() throws IOException {
        String stat = read("/stat");
        String[] afterName = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
        return Long.parseLong(afterName[11]) + Long.parseLong(afterName[12]); // utime, stime
    }

    /** 0 if the thread has ended. */
    private long threadNs(String id) {
        try {
            String schedstat = read("/task/" + id + "/schedstat");
            return Long.parseLong(schedstat.substring(0, schedstat.indexOf(' ')));
        } catch (IOException e) {
            return 0;
        }
    }

    /** False if the thread has ended. */
    private boolean isWallprofs(String id) {
        try {
            return read("/task/" + id + "/comm").startsWith("wallprof");
        } catch (IOException e) {
            return false;
        }
    }

    private String read(String file) throws IOException {
        try (FileInputStream input = new FileInputStream(directory + file)) {
            return new String(buffer, 0, input.read(buffer), StandardCharsets.ISO_8859_1);
        }
    }
}
