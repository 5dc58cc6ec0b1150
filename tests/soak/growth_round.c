#include "tests/jvm/harness/attach.h"
#include "tests/jvm/harness/footprint.h"
#include "tests/soak/always_on.h"
#include "tests/soak/labels.h"
#include "tests/soak/requests.h"
#include "tests/soak/rng.h"
#include "tests/soak/rounds.h"
#include "tests/soak/steady.h"
#include "tests/soak/traffic.h"

enum { KB = 1024, REQUESTS_A_LAP = 8 };

static uint64_t lap_seed;

static void await_agent_threads_gone(struct jvm *jvm)
{
    while (*jvm_call(jvm, "Nuisances.hasThread wallprof") == 't')
        let_time_pass(10 * NS_PER_MS);
}

/* HotSpot keeps the freed chunks of its arenas in a pool, which malloc counts as in use. A lap leaves
 * megabytes there, and a task of the JVM trims the pool every 5 s. So malloc's count is steady only after
 * that task has run. */
static void await_trimmed_chunk_pool(void)
{
    let_time_pass(5500 * NS_PER_MS);
}

/* A signal slot whose signal was on its way at a stop is freed by a later stop. */
static void expect_agent_holds_nothing(struct jvm *jvm)
{
    for (int retry = 0; retry < 5 && agent_allocated_bytes(jvm) != 0; retry++) {
        attach(jvm, "filter=^none$,file=none.collapsed");
        attach(jvm, "stop");
        await_agent_threads_gone(jvm);
    }
    ck_assert_int_eq(agent_allocated_bytes(jvm), 0);
}

static void run_lap(struct jvm *jvm)
{
    rng_seed(lap_seed);
    jvm_call(jvm, "HardStacks.resumeMedley");
    jvm_call(jvm, "Traffic.resume");
    always_on_start(jvm);
    for (int i = 0; i < REQUESTS_A_LAP; i++) {
        request_at_random(jvm);
        if (i == 0) /* the first request is a start, which shows that the counter can be read */
            ck_assert_int_gt(agent_allocated_bytes(jvm), 0);
        jvm_call(jvm, "Churn.start");
        jvm_call(jvm, "Churn.await 40");
        jvm_call(jvm, "Churn.stop");
        jvm_call(jvm, "Addons.visitNew 2");
    }
    stop_all(jvm);
    always_on_stop(jvm);
    await_agent_threads_gone(jvm);
    expect_agent_holds_nothing(jvm);
    jvm_call(jvm, "HardStacks.pauseMedley");
    traffic_pause(jvm);
    await_trimmed_chunk_pool();
}

/* Each Thread.join takes a monitor. JDK 8 and 11 reclaim those only at a safepoint and never free them, so
 * without a bound their pool grows by hundreds of kilobytes a minute, with or without the agent. */
#define MONITOR_FLAGS " -XX:MonitorBound=200 "

void growth_round(void)
{
    struct jvm *jvm = jvm_launch(
        (struct launch){.flags = text_of("%s%s -XX:+StartAttachListener " TRAFFIC_FLAGS, STEADY_MEMORY_FLAGS,
                                         test_env.jdk_version <= 11 ? MONITOR_FLAGS : "")});
    traffic_start(jvm);
    traffic_add_server(jvm);
    traffic_pause(jvm);
    jvm_call(jvm, "Hangs.lockCycles");
    steady_start(jvm);
    jvm_call(jvm, "HardStacks.pauseMedley");
    if (test_env.jdk_version >= 21)
        jvm_call(jvm, "Virtual.park virtual 100");
    lap_seed = (uint64_t)rng_below(INT32_MAX);
    run_lap(jvm);

    /* The JVM keeps a record of each request. */
    expect_flat(jvm, run_lap,
                (int64_t[RESOURCE_COUNT]){[MALLOC_BYTES] = 128 * KB,
                                          [RESIDENT_BYTES] = 1024 * KB,
                                          [HEAP_BYTES] = 32 * KB,
                                          [CODE_BYTES] = 32 * KB});
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
    expect_no_wrong_labels();
}
