#include <signal.h>

#include "tests/jvm/harness/attach.h"
#include "tests/jvm/harness/judge.h"
#include "tests/soak/always_on.h"
#include "tests/soak/labels.h"
#include "tests/soak/requests.h"
#include "tests/soak/rng.h"
#include "tests/soak/rounds.h"
#include "tests/soak/steady.h"
#include "tests/soak/traffic.h"

enum { REQUESTS = 40, LONGEST_PAUSE_MS = 300 };

/* On an overloaded machine, the requests that are left by then are not made, so that slowness is no hang. */
enum { LATEST_REQUEST_S = 45 };

enum ending { MAIN_RETURNS, SYSTEM_EXIT, TERMINATED, ENDINGS };

/* The recording that lasts for the whole round, for the pools that time themselves. */
static const char WINDOW[] = "name=window,filter=^t-,interval=1ms,file=window.collapsed";

static const char *choose_flags(const char *collector)
{
    static const char *const COMPILERS[] = {"",
                                            "",
                                            "-XX:-TieredCompilation",
                                            "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=12m",
                                            "-XX:+PreserveFramePointer",
                                            "-Xint"};
    const char *compiler = COMPILERS[rng_below(COUNT_OF(COMPILERS))];
    const char *references = sometimes(5, "-XX:-UseCompressedOops");
    const char *headers = sometimes(3, test_env.jdk_version >= 25 ? "-XX:+UseCompactObjectHeaders" : "");
    const char *counters = rng_one_in(4) ? "" : "-XX:+UsePerfData -XX:+PerfDisableSharedMem";
    /* On a busy machine jattach would give up before the listener has started. */
    return text_of("-Xmx256m -XX:+StartAttachListener -XX:+UnlockExperimentalVMOptions -XX:+Use%sGC %s %s %s "
                   "%s " TRAFFIC_FLAGS,
                   collector, compiler, references, headers, counters);
}

static void start_traffic(struct jvm *jvm, bool has_server)
{
    traffic_start(jvm);
    if (has_server)
        traffic_add_server(jvm);
    if (rng_one_in(2))
        jvm_call(jvm, "Colours.addSleepers 600"); /* more than are checked at each tick */
}

static void start_workloads(struct jvm *jvm)
{
    static const char *const SOME[] = {"Churn.start",
                                       "Addons.visit t-addons 2",
                                       "Locks.standStill",
                                       "Locks.alternate 2",
                                       "Names.startHostile",
                                       "Endless.names endless",
                                       "Endless.classes endless-classes",
                                       "Pools.parkDeep deep 2500",
                                       "Hangs.lockCycles"};
    static const char *const SOME_VIRTUAL[] = {"Virtual.churn 100", "Virtual.park virtual 300",
                                               "VirtualWindow.waiters virtual-scoped scopes 20",
                                               "VirtualWindow.worker virtual-worker default"};
    steady_start(jvm);
    jvm_call(jvm, "Waits.renamePerTask t-task-a t-task-b 2");
    jvm_call(jvm, "Waits.sleepAndWait t-waits 2");
    for (int i = 0; i < COUNT_OF(SOME); i++) {
        if (rng_one_in(2))
            jvm_call(jvm, "%s", SOME[i]);
    }
    for (int i = 0; i < COUNT_OF(SOME_VIRTUAL); i++) {
        if (rng_one_in(2) && test_env.jdk_version >= 21)
            jvm_call(jvm, "%s", SOME_VIRTUAL[i]);
    }
}

/* A pass that comes late is one sample for many ticks, so under load only totals can be judged. */
static void end_window(struct jvm *jvm, const struct coagent *coagent)
{
    jvm_call(jvm, "Window.end");
    attach(jvm, "stop,name=window");
    struct folded *profile = folded_read("window.collapsed", 1);
    expect_total(profile, truth_of(jvm, "t-waits"));
    expect_total(profile, truth_of(jvm, "t-task-a"));
    expect_total(profile, truth_of(jvm, "t-task-b"));
    ck_assert_int_eq(ticks_of(profile, "t-task-a-*", ";GroundTruth.second;"), 0);
    ck_assert_int_eq(ticks_of(profile, "t-task-b-*", ";GroundTruth.first;"), 0);
    if (coagent->slows_passes)
        return;
    ck_assert_int_gt(ticks_of(profile, "t-task-a-*", ";GroundTruth.first;"), 0);
    ck_assert_int_gt(ticks_of(profile, "t-task-b-*", ";GroundTruth.second;"), 0);
}

static void end_jvm(struct jvm *jvm, enum ending ending)
{
    switch (ending) {
    case MAIN_RETURNS:
        jvm_finish(jvm);
        break;
    case SYSTEM_EXIT:
        jvm_call(jvm, "Console.exit 7");
        jvm_expect_exit(jvm, 7);
        break;
    default:
        jvm->last.before_ns = monotonic_ns();
        jvm_signal(jvm, SIGTERM);
        jvm_expect_exit(jvm, 128 + SIGTERM);
    }
}

void mixed_round(const char *collector, const struct coagent *coagent)
{
    enum ending ending = (enum ending)rng_below(ENDINGS);
    struct launch launch = {.flags = choose_flags(collector)};
    launch.agent = rng_one_in(2) ? WINDOW : NULL;
    if (coagent->prepare)
        coagent->prepare(&launch);
    struct jvm *jvm = jvm_launch(launch);
    bool has_server = !coagent->has_few_files && ending != MAIN_RETURNS; /* its threads are no daemons */
    if (!coagent->has_few_files)
        start_traffic(jvm, has_server);
    start_workloads(jvm);
    if (coagent->begin)
        coagent->begin(jvm);
    if (!launch.agent)
        attach(jvm, "%s", WINDOW);
    jvm_call(jvm, "Window.begin");
    always_on_start(jvm);

    int64_t latest_ns = monotonic_ns() + LATEST_REQUEST_S * NS_PER_S;
    for (int i = 0; i < REQUESTS && monotonic_ns() < latest_ns; i++) {
        request_at_random(jvm);
        if (rng_one_in(20) && !coagent->has_few_files)
            traffic_change_logging(jvm);
        if (!rng_one_in(4))
            let_time_pass(rng_below(LONGEST_PAUSE_MS) * NS_PER_MS);
    }

    end_window(jvm, coagent);
    always_on_stop(jvm);
    if (coagent->end)
        coagent->end(jvm);
    end_jvm(jvm, ending);
    expect_all_written(jvm);
    expect_not_in(jvm_stderr(), "wallprof: error");
    expect_no_wrong_labels();
    if (!coagent->has_few_files && !coagent->slows_passes)
        expect_labels_were_judged();
}
