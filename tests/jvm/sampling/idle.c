/* The idle rules, on real pools and servers. */
#include <string.h>

#include "tests/jvm/suites.h"

enum { INTERVAL_MS = 5 };

struct recorded {
    struct folded *profile;
    struct range length;
};

static struct recorded record(struct jvm *jvm, const char *options, int length_ms)
{
    attach(jvm, "%s,interval=%dms,file=a.collapsed,file=a.pb.gz", options, INTERVAL_MS);
    struct moment start = jvm->last;
    let_time_pass(length_ms * NS_PER_MS);
    attach(jvm, "stop");
    return (struct recorded){folded_read("a.collapsed", INTERVAL_MS), time_between(start, jvm->last)};
}

/* The pools' threads would outlive main. */
static void end(struct jvm *jvm)
{
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
}

static bool has_work(const char *thread)
{
    return strncmp(thread, "stuck-", strlen("stuck-")) == 0 || strcmp(thread, "main") == 0 ||
           strcmp(thread, "client") == 0;
}

/* A thread that matches no idle rule is busy throughout. A thread that matches one may still work briefly. */
static const struct folded_line *needlessly_busy(const struct folded *busy, int allowed_ms)
{
    for (size_t i = 0; i < busy->count; i++) {
        const char *thread = busy->lines[i].owner;
        int64_t ticks = ticks_of(busy, thread, NULL);
        if (!has_work(thread) && ticks * INTERVAL_MS > allowed_ms)
            return &busy->lines[i];
    }
    return NULL;
}

/* Every thread of the JVM must be idle, but for the stuck ones, which must be busy throughout. frames names
 * the waits that the workload must have brought about. Both are lists of words. */
static void expect_idle_but(struct jvm *jvm, const char *stuck, const char *frames)
{
    enum { LENGTH_MS = 200, ATTEMPTS = 10 };
    /* On a slow machine, threads may still be starting, or their brief work may take long. */
    struct recorded busy = {0};
    const struct folded_line *line = NULL;
    for (int i = 0; i == 0 || (line && i < ATTEMPTS); i++) {
        busy = record(jvm, "threads,busy", LENGTH_MS);
        line = needlessly_busy(busy.profile, LENGTH_MS / 2);
    }
    if (line)
        ck_abort_msg("[%s] is busy in %.1500s", line->owner, line->stack);
    for (char *rest = text_of("%s", stuck); rest;)
        expect_time(busy.profile, text_of("stuck-%s", strsep(&rest, " ")), 1, busy.length);

    struct folded *all = record(jvm, "threads", 100).profile;
    for (char *rest = text_of("%s", frames); rest;) {
        const char *frame = strsep(&rest, " ");
        ck_assert_msg(ticks_of(all, NULL, frame) > 0, "no thread is in %s", frame);
    }
    end(jvm);
}

static const char *since(int jdk_version, const char *words)
{
    return test_env.jdk_version >= jdk_version ? words : "";
}

START_TEST(the_pools_of_the_jdk)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "JdkPools.start");
    expect_idle_but(jvm, "fixed cached scheduled fork-take fork-join fork-managed timer",
                    text_of("LinkedBlockingQueue.take SynchronousQueue.poll DelayedWorkQueue.take "
                            "ForkJoinPool.runWorker TimerThread.mainLoop EventHandlerTask.poll%s",
                            since(25, " DelayScheduler.loop")));
}
END_TEST

START_TEST(the_services_of_the_jdk)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "JdkServices.start %d", test_env.jdk_version);
    expect_idle_but(jvm, "http rmi",
                    text_of("ReferenceHandler.run FinalizerThread.run waitForProcessExit KeepAliveCache.run "
                            "LinuxWatchService.poll Dispatcher.run executeAcceptLoop Reaper.run%s%s%s",
                            since(11, " CleanerImpl.run SelectorManager.run"), since(21, " EPollPoller.poll"),
                            since(25, " unblockVirtualThreads")));
}
END_TEST

START_TEST(the_threads_of_tomcat)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "TomcatServer.startStuck");
    expect_idle_but(jvm, "tomcat", "TaskQueue.take Poller.run Acceptor.run StandardServer.await");
}
END_TEST

START_TEST(the_threads_of_jetty)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "JettyServer.startStuck");
    expect_idle_but(jvm, "jetty reserved",
                    "idleJobPoll reservedWait SelectorProducer.select ServerConnector.accept Server.join");
}
END_TEST

START_TEST(the_threads_of_netty)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "NettyLoops.startStuck");
    expect_idle_but(jvm, "nio executor epoll wheel",
                    "NioEventLoop.select SingleThreadEventExecutor.takeTask GlobalEventExecutor.takeTask "
                    "epollWaitNoTimerChange waitForNextTick");
}
END_TEST

/* NULL if each thread stays in one stack, and exactly those named "stuck-" are busy. */
static const char *first_mistake(const struct folded *all, const struct folded *busy, int64_t threads)
{
    if (owner_count(all) != threads || (int64_t)all->count != threads)
        return text_of("%d of %ld threads have %zu stacks", owner_count(all), threads, all->count);
    for (const struct folded_line *line = all->lines; line < all->lines + all->count; line++) {
        bool is_stuck = strncmp(line->owner, "stuck-", strlen("stuck-")) == 0;
        if (ticks_of(busy, line->owner, is_stuck ? line->stack : NULL) > 0 ? !is_stuck : is_stuck)
            return text_of("[%s] is %s in %.1500s", line->owner, is_stuck ? "hidden" : "busy", line->stack);
    }
    return NULL;
}

static const struct {
    const char *threads, *flags;
} shape_runs[] = {
    {"platform", NULL},
    {"platform", "-Xcomp -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,*Loops::* "
                 "-XX:CompileCommand=compileonly,RealWaits::*"},
    {"virtual", "-Djdk.virtualThreadScheduler.parallelism=64"}, /* on 21, a monitor pins the carrier */
};

/* Loops that no rule knows, and real waits that end in the same frames. main reads its next command. */
START_TEST(unknown_loops_are_idle_and_real_waits_are_not)
{
    enum { ATTEMPTS = 30 };
    struct jvm *jvm = jvm_launch((struct launch){.flags = shape_runs[_i].flags});
    const char *counts = jvm_call(jvm, "Shapes.start %s", shape_runs[_i].threads);
    int64_t threads = next_number(&counts);
    threads += next_number(&counts) + 1;

    /* Threads may still be on their way to their waits. Virtual threads are a sample, so it takes longer to
     * see them all. */
    const char *options = "filter=^(idle-|stuck-|main$),threads";
    bool is_virtual = strcmp(shape_runs[_i].threads, "virtual") == 0;
    int length_ms = is_virtual ? 500 : 100;
    const char *mistake = "";
    for (int i = 0; mistake && i < ATTEMPTS; i++) {
        struct folded *all = record(jvm, options, length_ms).profile;
        mistake = first_mistake(all, record(jvm, text_of("%s,busy", options), length_ms).profile, threads);
    }
    ck_assert_msg(!mistake, "%s", mistake);
    if (!is_virtual)
        ck_assert_int_eq(owner_count(record(jvm, text_of("%s,busy,infer=off", options), 100).profile),
                         threads);
    end(jvm);
}
END_TEST

/* As JDK 8's newScheduledThreadPool(0) does. */
START_TEST(an_idle_loop_that_spins_is_busy)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "JdkPools.spinInGetTask spinner");
    struct recorded busy = record(jvm, "filter=^spinner$,threads,busy", 300);
    ck_assert_int_gt(ticks_of(busy.profile, "spinner", ".getTask;") * INTERVAL_MS * NS_PER_MS,
                     busy.length.min_ns / 2);
    end(jvm);
}
END_TEST

START_TEST(the_idle_option_adds_rules)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "JdkPools.start");
    const char *options = "filter=^fixed$|^stuck-(timer|fixed|cached)$,threads,busy";
    expect_owners(record(jvm, options, 50).profile, "[stuck-cached] [stuck-fixed] [stuck-timer]");
    expect_owners(record(jvm, text_of("%s,idle=TimerThread,idle=runWorker>take", options), 50).profile,
                  "[stuck-cached] [stuck-fixed]");
    char *raw = run("go tool pprof -raw a.pb.gz");
    expect_in(raw, "the idle rule 'runWorker>take' matched no stack");
    expect_not_in(raw, "the idle rule 'TimerThread'");
    expect_owners(record(jvm, text_of("%s,idle=Stuck.lambda$inTake>Queue.take$", options), 50).profile, "");
    end(jvm);
}
END_TEST

START_TEST(idle_time_is_labelled_and_only_busy_drops_it)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "JdkPools.start");
    struct recorded all = record(jvm, "filter=fixed$,threads", 100);
    expect_time(all.profile, "fixed", 1, all.length);
    expect_time(all.profile, "stuck-fixed", 1, all.length);
    char *idle = run("go tool pprof -top -unit=ms -tagfocus=idle=true a.pb.gz");
    ck_assert_int_eq(number_after(idle, "accounting for "),
                     INTERVAL_MS * ticks_of(all.profile, "fixed", NULL));
    expect_not_in(idle, "Stuck.");

    expect_owners(record(jvm, "filter=fixed$,threads,busy", 100).profile, "[stuck-fixed]");
    char *raw = run("go tool pprof -raw a.pb.gz");
    expect_in(raw, "thread_name:[stuck-fixed]");
    expect_not_in(raw, "thread_name:[fixed]");
    end(jvm);
}
END_TEST

Suite *idle_suite(void)
{
    Suite *suite = suite_create("idle");
    add_test(suite, the_pools_of_the_jdk);
    add_test(suite, the_services_of_the_jdk);
    if (test_env.jdk_version >= 11)
        add_test(suite, the_threads_of_tomcat);
    add_test(suite, the_threads_of_jetty);
    add_test(suite, the_threads_of_netty);
    add_loop_test(suite, unknown_loops_are_idle_and_real_waits_are_not, test_env.jdk_version >= 21 ? 3 : 2);
    add_test(suite, an_idle_loop_that_spins_is_busy);
    add_test(suite, the_idle_option_adds_rules);
    add_test(suite, idle_time_is_labelled_and_only_busy_drops_it);
    return suite;
}
