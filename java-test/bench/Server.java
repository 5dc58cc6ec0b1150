package bench;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Formattable;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A workload with the stacks of a server: a deep trunk that all requests share, then one of many routes, some
 * far more popular than others, that compute and wait at each step. The frames are the JDK's own, from
 * library code that calls back. The argument is the number of threads.
 */
public final class Server {
    private static final int ROUTES = 400;
    private static final int STEPS_PER_ROUTE = 6;
    private static final int LONGEST_WAIT_MS = 80;
    private static final int WARM_UP_MS = 2_000;

    /** Each runs its argument once, some frames further down. */
    private static final List<Consumer<Runnable>> LAYERS = Arrays.asList(Server::viaStream, Server::viaProxy,
        Server::viaFuture, Server::viaCompletion, Server::viaCache, Server::viaFormat, Server::viaSort);

    private static volatile int sink;

    public static void main(String[] args) throws IOException, InterruptedException {
        Random sameEveryRun = new Random(1);
        Runnable[] routes = new Runnable[ROUTES];
        Arrays.setAll(routes, i -> newRoute(sameEveryRun));
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            Commands.startThread("http-exec-" + i, () -> {
                while (true) {
                    double draw = ThreadLocalRandom.current().nextDouble();
                    routes[(int) (draw * draw * draw * ROUTES)].run();
                }
            });
        }
        Thread.sleep(WARM_UP_MS);
        Commands.serve(command -> "");
    }

    private static Runnable newRoute(Random random) {
        Runnable route = Server::step;
        for (int i = 1; i < STEPS_PER_ROUTE; i++) {
            Runnable rest = wrap(LAYERS.get(random.nextInt(LAYERS.size())), route);
            route = () -> {
                step();
                rest.run();
            };
        }
        for (Consumer<Runnable> layer : LAYERS) {
            route = wrap(layer, route);
        }
        return route;
    }

    private static Runnable wrap(Consumer<Runnable> layer, Runnable inner) {
        return () -> layer.accept(inner);
    }

    private static void step() {
        Random random = ThreadLocalRandom.current();
        String body = String.format("%s %s", Instant.now(), new BigInteger(256, random));
        sink = body.replaceAll("[0-4]+", "<$0>").hashCode();
        try {
            int ms = 1 + random.nextInt(LONGEST_WAIT_MS);
            if (random.nextBoolean()) {
                Thread.sleep(ms);
            } else {
                new Semaphore(0).tryAcquire(ms, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static int call(Runnable next) {
        next.run();
        return 0;
    }

    private static void viaStream(Runnable next) {
        Stream.of(next, null).filter(each -> each != null).map(Server::call).collect(Collectors.toList());
    }

    private static void viaProxy(Runnable next) {
        Object proxy = Proxy.newProxyInstance(Server.class.getClassLoader(), new Class<?>[] {Runnable.class},
            (self, method, args) -> method.invoke(next, args));
        ((Runnable) proxy).run();
    }

    private static void viaFuture(Runnable next) {
        new FutureTask<>(next, null).run();
    }

    private static void viaCompletion(Runnable next) {
        CompletableFuture.completedFuture(next).thenApply(Server::call).join();
    }

    private static void viaCache(Runnable next) {
        new ConcurrentHashMap<Runnable, Object>().computeIfAbsent(
            next, key -> Optional.of(key).map(Server::call));
    }

    private static void viaFormat(Runnable next) {
        Formattable page = (formatter, flags, width, precision) -> next.run();
        sink = String.format("%s", page).length();
    }

    private static void viaSort(Runnable next) {
        Collections.sort(Arrays.asList(1, 2), (a, b) -> call(next));
    }
}
