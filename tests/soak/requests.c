#include "tests/soak/requests.h"

#include <signal.h>

#include "tests/jvm/harness/attach.h"
#include "tests/soak/always_on.h"
#include "tests/soak/files.h"
#include "tests/soak/rng.h"
#include "tests/soak/steady.h"

enum { BUCKET_MS = 100, TRIGGERS_KEEP_MS = 120000 };

struct recording {
    const char *name;
    bool running;
    bool loops;
    int keep_ms; /* 0 for all */
    int pools;
    struct moment start;
};

static struct recording recordings[] = {{.name = "default"}, {.name = "b"}, {.name = "c"}};

static const char *choose_threads(int *pools)
{
    static const char *const OTHERS[] = {"",
                                         "|^churn",
                                         "|^w-|^t-",
                                         "|native|^odd|^$",
                                         "|^endless|virtual",
                                         "|^c-|^h-",
                                         "|^c-jobs|-exec-|-virt-|^qtp"};
    int chosen = rng_below(ALL_STEADY + 1);
    switch (rng_below(4)) {
    case 0:
        *pools = ALL_STEADY;
        return "";
    case 1:
        *pools = ALL_STEADY & ~chosen;
        return text_of(",skip=%s", steady_regex(chosen));
    default:
        *pools = chosen;
        return text_of(",filter=%s%s", steady_regex(chosen), OTHERS[rng_below(COUNT_OF(OTHERS))]);
    }
}

static const char *choose_features(void)
{
    static const struct {
        int one_in;
        const char *option;
    } FEATURES[] = {
        {3, ",threads"},
        {3, ",native"},
        {10, ",owners=off"},
        {10, ",virtual=off"},
        {10, ",depth=5"},
        {6, ",memlimit=1m"},
        {10, ",group=^([a-z]+-[a-z]+)"},
        {10, ",idle=Pools.descend"},
        {2, ",context=mdc:request,context=mdc:kind"},
        {6, ",context=path"},
    };
    const char *options = "";
    for (int i = 0; i < COUNT_OF(FEATURES); i++)
        options = text_of("%s%s", options, sometimes(FEATURES[i].one_in, FEATURES[i].option));
    return options;
}

static void start(struct jvm *jvm, struct recording *recording)
{
    const char *threads = choose_threads(&recording->pools);
    const char *features = choose_features();
    recording->loops = rng_one_in(3);
    recording->keep_ms = rng_one_in(3) ? 100 + rng_below(1500) : 0;
    const char *triggers = sometimes(3, "," ALL_TRIGGERS);
    if (*triggers && !recording->keep_ms)
        recording->keep_ms = TRIGGERS_KEEP_MS;
    const char *retain = sometimes(2, *triggers || recording->loops ? ",retain=1h,retain=1gb" : "");
    /* Otherwise the start of what is kept is exact only to a bucket of the timeline. */
    int loop_ms = recording->keep_ms ? BUCKET_MS * (1 + rng_below(7)) : 100 + rng_below(600);
    const char *loop = recording->loops ? text_of(",loop=%dms", loop_ms) : "";
    const char *keep = recording->keep_ms ? text_of(",keep=%dms", recording->keep_ms) : "";
    attach(jvm, "name=%s,interval=1ms%s%s%s%s%s%s%s", recording->name, threads, features, loop, keep,
           triggers, retain, files_choose(recording->name, recording->loops));
    recording->start = jvm->last;
    recording->running = true;
}

static struct range at_least_the_last(struct range whole, int ms)
{
    if (ms > 0 && whole.min_ns > ms * NS_PER_MS)
        whole.min_ns = ms * NS_PER_MS;
    return whole;
}

static void dump(struct jvm *jvm, const struct recording *recording)
{
    int last_ms = rng_one_in(3) ? 10 + rng_below(1000) : 0;
    attach(jvm, "dump,name=%s%s%s", recording->name, last_ms ? text_of(",last=%dms", last_ms) : "",
           files_choose("dump", false));
    struct range length = time_between(recording->start, jvm->last);
    length = at_least_the_last(at_least_the_last(length, recording->keep_ms), last_ms);
    if (recording->loops && !recording->keep_ms)
        length.min_ns = 0; /* the period so far */
    expect_steady(files_take("dump"), recording->pools, length);
}

static void expect_written(struct recording *recording, struct moment end)
{
    struct range length = time_between(recording->start, end);
    expect_steady(files_take(recording->name), recording->pools,
                  recording->loops ? length : at_least_the_last(length, recording->keep_ms));
    recording->running = false;
}

static void stop(struct jvm *jvm, struct recording *recording)
{
    attach(jvm, "stop,name=%s", recording->name);
    expect_written(recording, jvm->last);
}

static void record_by_command(const struct jvm *jvm)
{
    int pools = 1 + rng_below(ALL_STEADY);
    int ms = 10 + rng_below(300);
    run("mkdir command");
    run("'%s/wallprof' record %d --timeout 5m -i 1ms -d %dms --filter '%s' -o command/a.collapsed "
        "-o command/a.pb.gz",
        test_env.build, jvm->child.pid, ms, steady_regex(pools));
    expect_steady(files_take("command"), pools, (struct range){ms * NS_PER_MS, ms * NS_PER_MS});
}

static void stop_a_while(struct jvm *jvm)
{
    jvm_signal(jvm, SIGSTOP);
    let_time_pass(rng_below(400) * NS_PER_MS);
    jvm_signal(jvm, SIGCONT);
}

void request_at_random(struct jvm *jvm)
{
    struct recording *recording = &recordings[rng_below(COUNT_OF(recordings))];
    int choice = rng_below(20);
    if (!recording->running)
        start(jvm, recording);
    else if (choice < 8)
        stop(jvm, recording);
    else if (choice < 15)
        dump(jvm, recording);
    else if (choice == 15)
        record_by_command(jvm);
    else if (choice == 16)
        stop_a_while(jvm);
    else if (choice == 17)
        attach_refused(jvm, text_of("stop,name=%s,file=missing/%%n.txt", recording->name));
    else if (choice == 18)
        attach(jvm, "dump,name=%s,busy,file=busy.html,file=busy.pb.gz", recording->name);
    else
        expect_in(attach(jvm, "status,name=%s", recording->name), "state: recording\n");
}

void stop_all(struct jvm *jvm)
{
    for (int i = 0; i < COUNT_OF(recordings); i++) {
        if (recordings[i].running)
            stop(jvm, &recordings[i]);
    }
}

void expect_all_written(const struct jvm *jvm)
{
    for (int i = 0; i < COUNT_OF(recordings); i++) {
        if (recordings[i].running)
            expect_written(&recordings[i], jvm->last);
    }
}
