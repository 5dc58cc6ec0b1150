#include <glob.h>
#include <string.h>

#include "tests/jvm/harness/allocator.h"
#include "tests/jvm/harness/attach.h"
#include "tests/soak/always_on.h"
#include "tests/soak/labels.h"
#include "tests/soak/rng.h"
#include "tests/soak/rounds.h"
#include "tests/soak/traffic.h"

enum { RECORDINGS = 6, STEPS = 2500, STEP_MS = 2 };

static void fail_allocations(struct allocator *allocator)
{
    int most_successes = 8 << rng_below(10);
    int first_step = rng_one_in(2) ? 0 : rng_below(STEPS); /* a failure can end the recording */
    for (int step = 0; step < STEPS; step++) {
        long countdown = 1 + rng_below(most_successes);
        if (step >= first_step && allocator->countdown <= 0)
            allocator->countdown = countdown;
        let_time_pass(STEP_MS * NS_PER_MS);
    }
    allocator->countdown = 0;
}

static void judge_files(void)
{
    glob_t found;
    ck_assert_int_eq(glob("short/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        judge_labels(found.gl_pathv[i]);
    globfree(&found);
    run("rm -r short");
}

/* A signal slot whose signal was on its way at a stop is freed by a later stop. */
static void expect_no_leak(struct jvm *jvm, const struct allocator *allocator)
{
    for (int retry = 0; retry < 10 && allocator->live != 0; retry++) {
        attach(jvm, "filter=^none$,file=none.collapsed");
        attach(jvm, "stop");
        let_time_pass(100 * NS_PER_MS);
    }
    ck_assert_int_eq(allocator->live, 0);
}

static void record(struct jvm *jvm, struct allocator *allocator)
{
    run("mkdir short");
    attach(jvm, "interval=1ms,context=mdc:request,context=mdc:kind," ALL_TRIGGERS "%s",
           rng_one_in(2) ? ",loop=1s,retain=1h,file=short/%n.pb.gz" : ",file=short/a.pb.gz");
    fail_allocations(allocator);
    if (!strstr(attach(jvm, "status"), "state: idle"))
        attach_without_reply(jvm, "stop"); /* it may just have ended early */
    expect_in(attach(jvm, "status"), "state: idle");
    attach(jvm, "interval=1ms,file=short/after.pb.gz");
    attach(jvm, "stop");
    judge_files();
    expect_no_leak(jvm, allocator);
}

void short_memory_round(const char *collector)
{
    struct allocator *allocator = share_allocator();
    struct jvm *jvm = jvm_launch((struct launch){
        .library = text_of("%s/test-jvm/libwallprof-oom.so", test_env.build),
        .flags = text_of("-Xmx128m -XX:+StartAttachListener -XX:+UnlockExperimentalVMOptions -XX:+Use%sGC "
                         "-XX:+UsePerfData -XX:+PerfDisableSharedMem " TRAFFIC_FLAGS,
                         collector)});
    traffic_start(jvm);
    traffic_add_server(jvm);
    jvm_call(jvm, "Hangs.lockCycles");
    jvm_call(jvm, "Hangs.stuck");
    for (int i = 0; i < RECORDINGS; i++)
        record(jvm, allocator);
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
    expect_no_wrong_labels();
}
