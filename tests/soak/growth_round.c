#include "tests/jvm/harness/attach.h"
#include "tests/jvm/harness/footprint.h"
#include "tests/soak/requests.h"
#include "tests/soak/rng.h"
#include "tests/soak/rounds.h"
#include "tests/soak/steady.h"

enum { KB = 1024, REQUESTS_A_LAP = 16 };

static uint64_t lap_seed;

static void run_lap(struct jvm *jvm)
{
    rng_seed(lap_seed);
    jvm_call(jvm, "HardStacks.resumeMedley");
    for (int i = 0; i < REQUESTS_A_LAP; i++) {
        request_at_random(jvm);
        jvm_call(jvm, "Churn.start");
        jvm_call(jvm, "Churn.await 40");
        jvm_call(jvm, "Churn.stop");
        jvm_call(jvm, "Addons.visitNew 2");
    }
    stop_all(jvm);
    while (*jvm_call(jvm, "Nuisances.hasThread wallprof") == 't')
        let_time_pass(10 * NS_PER_MS);
    jvm_call(jvm, "HardStacks.pauseMedley");
}

void growth_round(void)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = STEADY_MEMORY_FLAGS " -XX:+StartAttachListener"});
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
    jvm_finish(jvm);
}
