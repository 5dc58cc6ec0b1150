import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** As {@link Awaited}, with virtual threads on either side. */
final class VirtualAwaited {
    private VirtualAwaited() {}

    private static ExecutorService executor(String name) {
        return Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name(name).factory());
    }

    /** From now on, the threads that stay are virtual. */
    static void useVirtualThreads() {
        Awaited.starter = (name, body) -> Thread.ofVirtual().name(name).start(() -> Threads.runOrHalt(body));
    }

    /** By reflection, since this is a preview that differs between 21 and 25. */
    private static void joinScope() throws Exception {
        Class<?> type = Class.forName("java.util.concurrent.StructuredTaskScope");
        Object scope =
            type.isInterface() ? type.getMethod("open").invoke(null) : type.getConstructor().newInstance();
        Callable<String> subtask = () -> {
            Thread.currentThread().setName("scope");
            return Awaited.stay();
        };
        type.getMethod("fork", Callable.class).invoke(scope, subtask);
        type.getMethod("join").invoke(scope);
    }

    static void standStill() throws Exception {
        Future<String> future = executor("future").submit(Awaited::stay);
        Awaited.awaitArrival();
        executor("decoy").submit(Awaited::stay);
        Awaited.awaitArrival();
        executor("w-future").submit(() -> future.get());
        Future<String> supplied = CompletableFuture.supplyAsync(Awaited::stay, executor("supply"));
        Awaited.awaitArrival();
        CompletableFuture.supplyAsync(() -> Awaited.stay() + supplied, executor("decoy"));
        Awaited.awaitArrival();
        Awaited.startWaiting("w-supply", supplied::get);
        Thread joined = Thread.ofVirtual().name("joined").start(Awaited::stay);
        Awaited.awaitArrival();
        Awaited.startWaiting("w-joined", joined::join);
        Thread.ofVirtual().name("w-scope").start(() -> Threads.runOrHalt(VirtualAwaited::joinScope));
        Awaited.awaitArrival();
    }
}
