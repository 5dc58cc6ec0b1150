/* The stacks, states and lock owners of virtual threads, under each compiler and while objects move. */
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

#define C1 "-XX:TieredStopAtLevel=1 "
#define C2 "-XX:-TieredCompilation "

/* A JDK ignores the flags that it does not have. */
static const char *const setups[] = {
    C2 "-XX:+UseG1GC -XX:+UseCompactObjectHeaders",
    C1 "-XX:+UseParallelGC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers",
    "-Xint -XX:+UseSerialGC",
    C2 "-XX:+UseZGC",
    C1 "-XX:+UseZGC -XX:+ZGenerational -XX:+UseCompactObjectHeaders",
    C2 "-XX:+UseShenandoahGC",
};

/* The waiter's kind, and the owner's. */
static const char *const mixes[] = {"virtual-virtual", "virtual-platform", "platform-virtual",
                                    "platform-platform"};

/* The rest may be unknown, because of the collector or a signal that came late. */
#define KNOWN_PART 0.8

/* A line of `pprof -traces -lines` as VirtualStacks.trace gives a frame, or empty if that leaves it out. */
static const char *frame_of(const char *line)
{
    enum { INDENT = 13 };
    if (strlen(line) <= INDENT || strstr(line, ":  ") || strstr(line, "$$Lambda") || strstr(line, ".yield0 "))
        return "";
    const char *colon = strrchr(line, ':');
    return text_of("%.*s:%ld;", (int)strcspn(line + INDENT, " "), line + INDENT,
                   colon ? strtol(colon + 1, NULL, 10) : 0);
}

/* The leaf's line is left open, since a running thread has several. */
static bool same_frames(const char *one, const char *other)
{
    return strncmp(one, other, strcspn(one, ":") + 1) == 0 &&
           strcmp(strchr(one, ';'), strchr(other, ';')) == 0;
}

static void expect_stack(struct jvm *jvm, const char *traces, const char *name)
{
    const char *truth = jvm_call(jvm, "VirtualStacks.trace %s", name);
    const char *label = text_of("thread_pool:  %s\n", name);
    for (const char *at = traces; (at = strstr(at, label)); at++) {
        char *rest = text_of("%.*s", (int)(strstr(at, "-----------+") - at), at);
        const char *stack = "";
        for (const char *line; (line = strsep(&rest, "\n"));)
            stack = text_of("%s%s", stack, frame_of(line));
        ck_assert_msg(strstr(stack, "[unknown") == stack || same_frames(truth, stack),
                      "%s is in\n%.1500s\nand not in\n%.1500s", name, truth, stack);
    }
    struct folded *profile = folded_read("a.collapsed", 5);
    ck_assert_msg((double)ticks_of(profile, name, ";VirtualStacks.descend;") >
                      KNOWN_PART * (double)ticks_of(profile, name, NULL),
                  "%s seldom has a stack", name);
}

static void expect_stacks(struct jvm *jvm)
{
    const char *const names[] = {
        "k-cold",   "k-deoptimised", "k-deoptimised-pinned", "k-deoptimised-remounted",
        "k-hot",    "k-chunks",      "k-remounted",          "k-remounted-pinned",
        "k-running"};
    const char *traces = run("go tool pprof -traces -lines a.pb.gz");
    for (int i = 0; i < COUNT_OF(names); i++)
        expect_stack(jvm, traces, names[i]);
}

/* Before 24, a monitor pins. */
static const char *in_monitor(const char *state)
{
    return test_env.jdk_version < 24 ? "pinned" : state;
}

static void expect_state(const char *raw, const char *pool, const char *state)
{
    expect_label(raw, pool, text_of("thread_state:[%s]", state), KNOWN_PART);
}

static void expect_states(const char *raw)
{
    expect_state(raw, "s-sleep", "sleeping");
    expect_state(raw, "s-park", "waiting");
    expect_state(raw, "s-read", "io");
    expect_state(raw, "s-wait", in_monitor("waiting"));
    expect_state(raw, "s-pinned", "pinned");
    expect_state(raw, "w-monitor-virtual-platform", in_monitor("blocked"));
    expect_state(raw, "w-lock-virtual-platform", "waiting");
    ck_assert_int_gt(ticks_of(folded_read("a.collapsed", 5), "s-pinned", ";Natives.callBack;"), 0);
}

static void expect_owner(const char *raw, const char *mix, const char *type, const char *state, double part)
{
    const char *waiter = text_of("w-%s", mix);
    const char *owner = text_of("lock_owner_pool:[o-%s]", mix);
    expect_label(
        raw, waiter,
        text_of("lock_class:[%s] lock_owner_outside:[true] %s lock_owner_state:[%s]", type, owner, state),
        part);
    const char *pool = text_of("thread_pool:[%s]", waiter);
    ck_assert_int_eq(ticks_labelled(raw, pool, "lock_owner_pool:"), ticks_labelled(raw, pool, owner));
}

static void expect_owners_of_each_mix(const char *raw)
{
    for (int i = 0; i < COUNT_OF(mixes); i++) {
        expect_owner(raw, text_of("monitor-%s", mixes[i]), "VirtualStates$Inventory",
                     strstr(mixes[i], "-platform") ? "sleeping" : in_monitor("sleeping"), 0.5);
        expect_owner(raw, text_of("lock-%s", mixes[i]),
                     "java.util.concurrent.locks.ReentrantLock$NonfairSync", "sleeping", 0.5);
    }
}

static struct jvm *launch_with(const char *setup)
{
    return jvm_launch((struct launch){
        .flags = text_of("-Xmx256m -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockExperimentalVMOptions "
                         "-XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames -XX:+DebugNonSafepoints "
                         "-XX:-PrintWarnings -Xlog:disable -Xbatch -XX:CompileCommand=quiet "
                         "'-XX:CompileCommand=compileonly,VirtualStacks*::*' "
                         "-XX:CompileCommand=dontinline,VirtualStacks::wide "
                         "-Djdk.virtualThreadScheduler.parallelism=16 %s",
                         setup)});
}

START_TEST(stacks_states_and_owners_are_true_while_objects_move)
{
    struct jvm *jvm = launch_with(setups[_i]);
    jvm_call(jvm, "VirtualStates.standStill");
    jvm_call(jvm, "VirtualStacks.standStill");
    attach(jvm, "filter=^[ksw]-,interval=5ms,file=a.pb.gz,file=a.collapsed");
    let_time_pass(50 * NS_PER_MS);
    jvm_call(jvm, "States.collect 4");
    attach(jvm, "stop");
    expect_stacks(jvm);
    const char *raw = labels_read("a.pb.gz");
    expect_states(raw);
    expect_owners_of_each_mix(raw);
    jvm_finish(jvm);
}
END_TEST

/* Until the next collection, the JVM's own references lead to where the objects were. */
START_TEST(monitors_keep_their_owners_after_zgc_has_moved_them)
{
    struct jvm *jvm = launch_with(text_of("-XX:+UseZGC -XX:+ZGenerational -XX:-ZProactive  -XX:LockingMode=2 "
                                          "-XX:%cUseCompactObjectHeaders",
                                          _i ? '+' : '-'));
    jvm_call(jvm, "VirtualStates.standStill");
    jvm_call(jvm, "VirtualStacks.standStill"); /* which collects, with garbage enough for objects to move */
    attach(jvm, "filter=^w-monitor,interval=5ms,file=a.pb.gz");
    let_time_pass(600 * NS_PER_MS);
    attach(jvm, "stop");
    const char *raw = labels_read("a.pb.gz");
    for (int i = 0; i < COUNT_OF(mixes); i++)
        expect_label(raw, text_of("w-monitor-%s", mixes[i]),
                     text_of("lock_owner_pool:[o-monitor-%s]", mixes[i]), 0.5);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_signal_on_the_way_into_a_safepoint_loses_no_frames)
{
    struct jvm *jvm = launch_with(C1 "-XX:+UseZGC");
    jvm_call(jvm, "VirtualStacks.standStill");
    attach(jvm, "filter=k-running,interval=1ms,file=a.collapsed");
    jvm_call(jvm, "VirtualStacks.collect 1000");
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 1);
    ck_assert_int_gt(ticks_of(profile, NULL, ";VirtualStacks.spin;"), 0);
    ck_assert_int_eq(ticks_of(profile, NULL, ";VirtualStacks.wide;"),
                     ticks_of(profile, NULL, ";VirtualStacks.spin;"));
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_owners_of_many_monitors_are_kept_at_once)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "VirtualStates.manyMonitors 40");
    attach(jvm, "filter=^w-,interval=2ms,file=a.pb.gz");
    const char *pool = "thread_pool:[w-many]";
    const char *raw = NULL;
    do { /* one is sought in each pass, and passes may be late */
        let_time_pass(300 * NS_PER_MS);
        attach(jvm, "dump,last=200ms");
        raw = labels_read("a.pb.gz");
    } while (ticks_labelled(raw, pool, "lock_owner_pool:") < ticks_labelled(raw, pool, NULL));
    expect_label(raw, "w-many", "lock_owner_pool:[o-many]", 1);
    jvm_finish(jvm);
}
END_TEST

Suite *virtual_stacks_suite(void)
{
    Suite *suite = suite_create("virtual_stacks");
    if (test_env.jdk_version < 21)
        return suite;
    add_exclusive_test(suite, stacks_states_and_owners_are_true_while_objects_move, COUNT_OF(setups));
    add_exclusive_test(suite, monitors_keep_their_owners_after_zgc_has_moved_them, 2);
    add_test(suite, a_signal_on_the_way_into_a_safepoint_loses_no_frames);
    if (test_env.jdk_version >= 24)
        add_test(suite, the_owners_of_many_monitors_are_kept_at_once);
    return suite;
}
