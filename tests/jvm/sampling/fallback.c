/* The agent on a JVM whose frames it cannot read. hazards.c runs this library too. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

static struct jvm *launch_with(const char *flags)
{
    return jvm_launch((struct launch){.library = test_env.fallback_library, .flags = flags});
}

/* The CPU budget may allow fewer samples than there are ticks, which widens the tolerance of shares. */
static void expect_exact_at_its_rate(const struct folded *profile, struct truth truth, const char *summary)
{
    if (strstr(summary, "only every "))
        truth.sample_period_ns = (number_after(summary, "only every ") + 1) * NS_PER_MS;
    else
        truth.sample_period_ns = 2 * profile->interval_ns;
    expect_exact(profile, truth);
}

START_TEST(the_fallback_is_exact)
{
    struct jvm *jvm = launch_with(NULL);
    jvm_call(jvm, "Waits.sleepAndWait t-fb-waits 4");
    jvm_call(jvm, "Work.spin t-fb-spins 1");
    attach(jvm, WINDOW_OPTIONS ",file=a.txt"); /* only now, so that the summary's rate is the window's */
    struct folded *profile = window_run(jvm, 2000);
    expect_exact_at_its_rate(profile, truth_of(jvm, "t-fb-waits"), read_file("a.txt"));
    expect_exact_at_its_rate(profile, truth_of(jvm, "t-fb-spins"), read_file("a.txt"));
    jvm_finish(jvm);
}
END_TEST

/* The stop is one gap between rounds, in which nearly half of the recording lies. */
START_TEST(the_fallback_reports_a_long_gap_among_short_ones)
{
    struct jvm *jvm = launch_with(NULL);
    jvm_call(jvm, "Pools.park worker 1");
    attach(jvm, "filter=^worker,interval=2ms,file=a.txt");
    struct moment start = jvm->last;
    let_time_pass(500 * NS_PER_MS);
    freeze(jvm->child.pid);
    let_time_pass(500 * NS_PER_MS);
    jvm_signal(jvm, SIGCONT);
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop");
    int64_t length_ms = time_between(start, jvm->last).max_ns / NS_PER_MS;
    ck_assert_int_ge(number_after(read_file("a.txt"), "only every "), 490 * 490 / length_ms);
    jvm_finish(jvm);
}
END_TEST

/* A name lasts a few milliseconds, so on a busy machine it can take many rounds to find one. */
static void await_stacks_of_both_tasks(struct jvm *jvm)
{
    for (;;) {
        let_time_pass(200 * NS_PER_MS);
        attach(jvm, "dump,file=early.collapsed");
        struct folded *profile = folded_read("early.collapsed", 2);
        if (ticks_of(profile, "t-fb-task-a-*", ";GroundTruth.") > 10 &&
            ticks_of(profile, "t-fb-task-b-*", ";GroundTruth.") > 10)
            return;
    }
}

START_TEST(the_fallback_shows_no_stack_under_another_name)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = WINDOW_OPTIONS, .library = test_env.fallback_library});
    jvm_call(jvm, "Waits.renamePerTask t-fb-task-a t-fb-task-b 2");
    window_begin(jvm);
    let_time_pass(NS_PER_S);
    await_stacks_of_both_tasks(jvm);
    struct folded *profile = window_end(jvm);
    expect_total(profile, truth_of(jvm, "t-fb-task-a"));
    expect_total(profile, truth_of(jvm, "t-fb-task-b"));
    ck_assert_int_gt(ticks_of(profile, "t-fb-task-a-*", ";GroundTruth.first;"), 0);
    ck_assert_int_gt(ticks_of(profile, "t-fb-task-b-*", ";GroundTruth.second;"), 0);
    ck_assert_int_eq(ticks_of(profile, "t-fb-task-a-*", ";GroundTruth.second;"), 0);
    ck_assert_int_eq(ticks_of(profile, "t-fb-task-b-*", ";GroundTruth.first;"), 0);
    jvm_finish(jvm);
}
END_TEST

static void await_walks(struct jvm *jvm, int count)
{
    while (number_after(attach(jvm, "status"), "\nwalks: ") < count)
        let_time_pass(10 * NS_PER_MS);
}

START_TEST(the_fallback_wakes_no_sleeper_and_takes_its_stack_once)
{
    enum { SLEEPERS = 9 };
    struct jvm *jvm = launch_with("-Xcheck:jni");
    jvm_call(jvm, "Sleepers.start asleep");
    int64_t switches = jvm_number(jvm, "Sleepers.switches");
    attach(jvm, "filter=^asleep-,interval=2ms,file=a.collapsed");
    struct moment start = jvm->last;
    await_walks(jvm, SLEEPERS);
    let_time_pass(200 * NS_PER_MS);
    const char *status = attach(jvm, "status");
    ck_assert_int_eq(number_after(status, "\nwalks: "), SLEEPERS);
    ck_assert_int_eq(number_after(status, "\nsignals: "), 0);
    attach(jvm, "stop");
    struct moment end = jvm->last;
    ck_assert_int_eq(jvm_number(jvm, "Sleepers.switches"), switches);

    struct folded *profile = folded_read("a.collapsed", 2);
    expect_time(profile, NULL, SLEEPERS, time_between(start, end));
    expect_always_in(profile, "asleep-monitor", ";Sleepers.holdAndSleep;");
    expect_always_in(profile, "asleep-poll", ";Natives.poll;");
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_fallback_tells_the_states)
{
    struct jvm *jvm = launch_with("-XX:+UseSerialGC");
    jvm_call(jvm, "States.fillHeap");
    jvm_call(jvm, "States.start");
    attach(jvm, "filter=^s-|^Signal,interval=2ms,file=a.pb.gz");
    let_time_pass(500 * NS_PER_MS);
    attach(jvm, "dump");
    const char *raw = labels_read("a.pb.gz");
    expect_label(raw, "s-sleeping", "thread_state:[sleeping]", 1);
    expect_label(raw, "s-blocked", "thread_state:[blocked]", 1);
    expect_label(raw, "s-parked", "thread_state:[waiting]", 1);
    expect_label(raw, "s-waiting", "thread_state:[waiting]", 1);
    expect_label(raw, "s-reading", "thread_state:[io]", 1);
    expect_label(raw, "Signal Dispatcher", "idle:[true]", 0.9);
    expect_label(raw, "s-deflating", "thread_state:[running]", 0.8);
    expect_label(raw, "s-spinning-*", "thread_state:[running]", 0.8);

    int64_t paused_ms = jvm_number(jvm, "States.collect 4");
    attach(jvm, "stop");
    raw = labels_read("a.pb.gz");
    expect_label(raw, "s-parked", "thread_state:[waiting]", 1);
    ck_assert_int_gt(2 * ticks_labelled(raw, "thread_pool:[s-spinning-*]", "thread_state:[paused]"),
                     paused_ms / 2);
    jvm_finish(jvm);
}
END_TEST

/* Each name lasts 2 ms, so some are gone before the fallback samples the thread. */
START_TEST(time_that_the_fallback_missed_has_no_state)
{
    struct jvm *jvm = launch_with(NULL);
    for (int i = 0; i < 32; i++) /* so many that the fallback, within its budget, misses names at once */
        jvm_call(jvm, "Endless.names renamer");
    /* Only a finished recording tells: time that is unknown in a dump may still get its stack. */
    for (int i = 0; i < 100; i++) {
        attach(jvm, "filter=^renamer,interval=1ms,file=a.pb.gz,file=a.collapsed,file=a.html,file=a.txt");
        let_time_pass(100 * NS_PER_MS);
        attach(jvm, "stop");
        if (ticks_of(folded_read("a.collapsed", 1), NULL, ";[unknown: ") > 0)
            break;
    }
    const char *raw = labels_read("a.pb.gz");
    int64_t all = ticks_labelled(raw, "thread_pool:[", NULL);
    int64_t with_state = ticks_labelled(raw, "thread_pool:[", "thread_state:[");
    ck_assert_int_eq(all - with_state, ticks_of(folded_read("a.collapsed", 1), NULL, ";[unknown: "));
    ck_assert_int_gt(all, with_state);
    expect_in(run("'%s/wallprof' report a.pb.gz", test_env.build), "of the time has a stack");
    jvm_finish(jvm);
}
END_TEST

/* Before JDK 24, HotSpot can crash on the id of a method that has left its thread's stack. */
START_TEST(the_fallback_uses_method_ids_only_where_a_stale_one_is_safe)
{
    struct jvm *jvm = launch_with("-Xcheck:jni");
    jvm_call(jvm, "Pools.park worker 1");
    jvm_call(jvm, "JvmtiRequests.beginCountingMethodLookups");
    attach(jvm, "filter=^worker,file=a.collapsed");
    await_walks(jvm, 1);
    attach(jvm, "stop");
    expect_always_in(folded_read("a.collapsed", 10), "worker-*", ";Threads.parkForever;");
    ck_assert_int_eq(jvm_number(jvm, "JvmtiRequests.methodLookups") > 0, test_env.jdk_version >= 24);
    jvm_finish(jvm);
}
END_TEST

/* A thread dump allocates, and an allocation in a full heap causes a GC. */
START_TEST(the_fallback_leaves_a_full_heap_alone)
{
    const char *gc_log = test_env.jdk_version == 8 ? "-Xloggc:gc.log" : "-Xlog:gc:gc.log";
    struct jvm *jvm = launch_with(text_of("-Xmx32m -XX:+UseSerialGC %s", gc_log));
    jvm_call(jvm, "Pools.spin busy 1");
    attach(jvm, "filter=^busy,interval=2ms,file=a.collapsed");
    struct moment start = jvm->last;
    jvm_call(jvm, "FullHeap.fillForAWhile");
    while (strlen(read_file("full")) == 0)
        let_time_pass(10 * NS_PER_MS);
    int64_t collections = count_in(read_file("gc.log"), "Full");
    let_time_pass(300 * NS_PER_MS);
    ck_assert_int_eq(count_in(read_file("gc.log"), "Full"), collections);
    run("sh -c 'echo >>full'");
    await_file("freed");
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 2);
    expect_time(profile, "busy-*", 1, time_between(start, jvm->last));
    ck_assert_int_eq(ticks_of(profile, NULL, ";[unknown: out of memory]") > 0, test_env.jdk_version < 24);
    jvm_finish(jvm);
}
END_TEST

static int64_t fallback_cpu_ns(const struct jvm *jvm)
{
    const char *times = run("sh -c 'grep -lE \"^wallprof-(ticker|stacks)\" /proc/%d/task/*/comm | "
                            "sed s/comm$/schedstat/ | xargs cut -d\\  -f1'",
                            jvm->child.pid);
    ck_assert_int_eq(count_in(times, "\n"), 2);
    char *second = NULL;
    int64_t first_ns = strtoll(times, &second, 10);
    return first_ns + strtoll(second, NULL, 10);
}

/* This judges the budget's accounts, not speed: a slower machine gets fewer stacks for the same CPU time. */
START_TEST(all_of_the_fallback_keeps_to_its_budget)
{
    enum { THREADS = 5000, BUDGET_PERCENT = 10, BURST_MS = 1000 };
    struct jvm *jvm = launch_with(NULL);
    jvm_call(jvm, "Pools.park parked %d", THREADS);
    attach(jvm, "filter=^parked-,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    let_time_pass(3 * NS_PER_S);
    await_walks(jvm, THREADS);
    int64_t cpu_ns = fallback_cpu_ns(jvm);
    ck_assert_int_le(cpu_ns,
                     BURST_MS * NS_PER_MS + (monotonic_ns() - start.before_ns) * BUDGET_PERCENT / 100);
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 1);
    expect_time(profile, "parked-*", THREADS, time_between(start, jvm->last));
    expect_always_in(profile, "parked-*", ";Threads.parkForever;");
    jvm_finish(jvm);
}
END_TEST

START_TEST(every_output_names_the_fallback_and_its_cause)
{
    const char *note = text_of("the fallback took the stacks, since the frames of JDK %d are not known",
                               test_env.jdk_version);
    struct jvm *jvm = launch_with(NULL);
    jvm_call(jvm, "Pools.park worker 1");
    attach(jvm, "filter=^worker,file=a.txt");
    const char *status = attach(jvm, "status");
    expect_in(status, "\nwalker: fallback\n");
    expect_in(status, note);
    expect_in(run("'%s/wallprof' record %d -d 100ms --filter ^worker -o b.collapsed -o b.html",
                  test_env.build, jvm->child.pid),
              note);
    expect_in(read_file("b.html"), note);
    expect_in(attach(jvm, "stop"), note);
    expect_in(read_file("a.txt"), note);
    expect_in(read_file("a.txt"), "running code at its next safepoint, no lock owners");
    jvm_finish(jvm);
}
END_TEST

Suite *fallback_suite(void)
{
    Suite *suite = suite_create("fallback");
    add_exclusive_test(suite, the_fallback_is_exact, 1);
    add_test(suite, the_fallback_reports_a_long_gap_among_short_ones);
    add_test(suite, the_fallback_shows_no_stack_under_another_name);
    add_test(suite, the_fallback_wakes_no_sleeper_and_takes_its_stack_once);
    add_exclusive_test(suite, the_fallback_tells_the_states, 1);
    add_test(suite, time_that_the_fallback_missed_has_no_state);
    add_test(suite, the_fallback_uses_method_ids_only_where_a_stale_one_is_safe);
    add_test(suite, the_fallback_leaves_a_full_heap_alone);
    add_test(suite, all_of_the_fallback_keeps_to_its_budget);
    add_test(suite, every_output_names_the_fallback_and_its_cause);
    return suite;
}
