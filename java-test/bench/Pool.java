package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;

/** A workload: {@link Idler}s, and a pool of {@link Worker}s. Its arguments are a Shape's. */
public final class Pool {
    static final String WORKER_PREFIX = "worker-";

    /** Answers with the workers' kernel ids. */
    static final String WORKER_IDS = "ids";
    /** Opens the timed period. */
    static final String BEGIN = "begin";
    /** Closes it, and answers with the nanoseconds spent in each of Worker.PHASES and then Idler.PHASES. */
    static final String END = "end";

    /** Enough for the JIT's last tier, so that little is left to compile while CPU is measured. */
    private static final int WARM_UP_CYCLES = 24_000;

    static final class Shape {
        final int parked;
        final int workers;
        final int wakesPerSecond;
        /** Frames under each worker's loop. */
        final int depth;
        /** Of each parked thread; 0 if they never wake. */
        int secondsBetweenWakes;

        Shape(int parked, int workers, int wakesPerSecond) {
            this(parked, workers, wakesPerSecond, 0);
        }

        Shape(int parked, int workers, int wakesPerSecond, int depth) {
            this.depth = depth;
            this.parked = parked;
            this.workers = workers;
            this.wakesPerSecond = wakesPerSecond;
        }

        Shape withParkedWakingEvery(int seconds) {
            secondsBetweenWakes = seconds;
            return this;
        }

        Target launch(Path jdk) throws IOException {
            return new Target(jdk, Pool.class, parked, workers, wakesPerSecond, depth, secondsBetweenWakes);
        }

        @Override
        public String toString() {
            String waking =
                secondsBetweenWakes > 0 ? " that each wake about every " + secondsBetweenWakes + " s," : "";
            return (parked > 0 ? Report.format("%,d parked threads%s and ", parked, waking) : "")
                + Report.format("%d workers that each wake %d times a second", workers, wakesPerSecond)
                + (depth > 0 ? Report.format(", %d frames deep", depth) : "");
        }
    }

    private final List<Worker> workers = new ArrayList<>();

    public static void main(String[] args) throws IOException, InterruptedException {
        Shape shape = new Shape(Integer.parseInt(args[0]), Integer.parseInt(args[1]),
            Integer.parseInt(args[2]), Integer.parseInt(args[3]));
        Commands.serve(new Pool(shape.withParkedWakingEvery(Integer.parseInt(args[4])))::answer);
    }

    private Pool(Shape shape) throws InterruptedException {
        CountDownLatch warm = new CountDownLatch(shape.workers);
        for (int i = 0; i < shape.workers; i++) {
            Worker worker = new Worker(shape.wakesPerSecond, WARM_UP_CYCLES / shape.workers, warm);
            workers.add(worker);
            Commands.startThread(WORKER_PREFIX + i, () -> runUnder(shape.depth, worker));
        }
        warm.await();
        // These come last, because each wait is dearer among thousands of waiters and would slow the warm-up.
        for (int i = 0; i < shape.parked; i++) {
            Commands.startThread("parked-" + i, new Idler(shape.secondsBetweenWakes));
        }
    }

    private static void runUnder(int frames, Runnable body) {
        if (frames > 0) {
            runUnder(frames - 1, body);
        } else {
            body.run();
        }
    }

    private String answer(String command) throws InterruptedException {
        switch (command) {
            case WORKER_IDS:
                return workers.stream().map(Worker::kernelId).collect(Collectors.joining(" "));
            case BEGIN:
                workers.forEach(Worker::beginTiming);
                Idler.timedNs = new AtomicLongArray(Idler.PHASES.size());
                return "";
            case END:
                return end();
            default:
                throw new IllegalArgumentException(command);
        }
    }

    private String end() throws InterruptedException {
        workers.forEach(Worker::endTiming);
        AtomicLongArray idlerNs = Idler.timedNs;
        Idler.timedNs = null;
        int workerPhases = Worker.PHASES.size();
        long[] totalNs = new long[workerPhases + idlerNs.length()];
        for (Worker worker : workers) {
            long[] phaseNs = worker.awaitPhaseNs();
            for (int i = 0; i < workerPhases; i++) {
                totalNs[i] += phaseNs[i];
            }
        }
        Thread.sleep(Idler.REQUEST_LIMIT_MS);
        for (int i = 0; i < idlerNs.length(); i++) {
            totalNs[workerPhases + i] = idlerNs.get(i);
        }
        return Arrays.stream(totalNs).mapToObj(Long::toString).collect(Collectors.joining(" "));
    }
}
