#include "tests/jvm/harness/attach.h"
#include "tests/soak/always_on.h"
#include "tests/soak/files.h"
#include "tests/soak/labels.h"
#include "tests/soak/rng.h"
#include "tests/soak/rounds.h"
#include "tests/soak/steady.h"
#include "tests/soak/traffic.h"

enum { FILLS = 3, STILL_POOL = 1 };

/* Threads that wait for good, and so need no memory. */
static void start_waits(struct jvm *jvm)
{
    jvm_call(jvm, "Pools.park s-still 40");
    jvm_call(jvm, "Hangs.lockCycles");
    jvm_call(jvm, "Hangs.stuck");
    jvm_call(jvm, "Awaited.standStill");
    jvm_call(jvm, "Borrowers.standStill");
    if (test_env.jdk_version >= 21)
        jvm_call(jvm, "Virtual.park virtual 100");
}

static void fill_heap(struct jvm *jvm)
{
    traffic_pause(jvm);
    run("rm -f full freed");
    jvm_call(jvm, "FullHeap.fillWithin 6");
    while (!*read_file("full"))
        let_time_pass(10 * NS_PER_MS);
}

static void free_heap(struct jvm *jvm)
{
    run("printf x >>full");
    await_file("freed");
    jvm_call(jvm, "Traffic.resume");
}

/* The JVM or the agent may refuse a start at a full heap. One that is accepted must give a whole profile. */
static void record_across_full_heap(struct jvm *jvm)
{
    const char *options =
        text_of("interval=1ms,context=mdc:kind%s%s", sometimes(2, ",native"), files_choose("default", false));
    bool starts_at_full_heap = rng_one_in(2);
    if (starts_at_full_heap)
        fill_heap(jvm);
    bool has_started = attach_without_reply(jvm, options) == 0;
    ck_assert(has_started || starts_at_full_heap);
    struct moment start = jvm->last;
    if (!starts_at_full_heap)
        fill_heap(jvm);
    let_time_pass(rng_below(3000) * NS_PER_MS);
    free_heap(jvm);
    let_time_pass(rng_below(3000) * NS_PER_MS);
    if (!has_started) {
        run("rmdir default");
        return;
    }
    attach(jvm, "stop");
    expect_steady(files_take("default"), STILL_POOL, time_between(start, jvm->last));
}

void full_heap_round(const char *collector)
{
    struct jvm *jvm = jvm_launch((struct launch){
        .flags = text_of("-Xmx64m -XX:+StartAttachListener -XX:+UnlockExperimentalVMOptions -XX:+Use%sGC "
                         "-XX:+UsePerfData -XX:+PerfDisableSharedMem " TRAFFIC_FLAGS,
                         collector)});
    traffic_start(jvm);
    start_waits(jvm);
    if (rng_one_in(2))
        record_across_full_heap(jvm); /* so that the agent may be loaded at a full heap */
    always_on_start(jvm);
    for (int i = 0; i < FILLS; i++)
        record_across_full_heap(jvm);
    always_on_stop(jvm);
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
    expect_no_wrong_labels();
}
