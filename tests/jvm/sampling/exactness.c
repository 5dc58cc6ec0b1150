/* Totals and shares against workloads that time themselves. Each pool would expose one unsound shortcut in
 * the sampler. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "tests/jvm/suites.h"

/* The same threads do the first wait under one name and the second under the other. */
static void expect_tasks_apart(const struct folded *profile, struct truth one, struct truth other)
{
    expect_total(profile, one);
    expect_total(profile, other);
    ck_assert_int_eq(ticks_of(profile, one.pool, ";GroundTruth.second;"), 0);
    ck_assert_int_eq(ticks_of(profile, other.pool, ";GroundTruth.first;"), 0);

    int64_t whole_ns = one.total.min_ns + other.total.min_ns;
    expect_share(profile, one.pool, ";GroundTruth.first;",
                 (struct share){.part = {one.first_ns, one.total.min_ns}, .whole_ns = whole_ns});
    expect_share(profile, other.pool, ";GroundTruth.second;",
                 (struct share){.part = {other.second_ns, other.total.min_ns}, .whole_ns = whole_ns});
}

START_TEST(waiting_pools)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS, .flags = "-Xbatch"});
    jvm_call(jvm, "Waits.sleepAndWait t-sleep-wait 4");
    jvm_call(jvm, "Waits.sameShape t-same-shape 4");
    jvm_call(jvm, "Waits.renamePerTask t-task-a t-task-b 4");
    jvm_call(jvm, "Waits.moveLate t-moves-late %d", 2500 * test_env.scale);
    jvm_call(jvm, "Waits.onPeriod t-on-period 2");
    jvm_call(jvm, "Waits.deep t-deep 4");
    jvm_call(jvm, "Waits.contend t-monitor 4");
    struct folded *profile = window_run(jvm, 4000);

    expect_exact(profile, truth_of(jvm, "t-sleep-wait"));
    expect_exact(profile, truth_of(jvm, "t-same-shape"));
    expect_exact(profile, truth_of(jvm, "t-moves-late"));
    expect_exact(profile, truth_of(jvm, "t-on-period"));
    expect_exact(profile, truth_of(jvm, "t-deep"));

    struct truth monitor = truth_of(jvm, "t-monitor");
    expect_exact(profile, monitor);
    expect_share(profile, monitor.pool, ";Waits.enterMonitor;", first_share(monitor));

    expect_tasks_apart(profile, truth_of(jvm, "t-task-a"), truth_of(jvm, "t-task-b"));
    jvm_finish(jvm);
}
END_TEST

/* The percentage on the summary's line that names this caller. */
static double part_of_caller(const char *summary, const char *caller)
{
    expect_in(summary, caller);
    const char *line = strstr(summary, caller);
    while (line[-1] != '\n')
        line--;
    return strtod(line, NULL);
}

START_TEST(the_callers_of_a_shared_helper_have_their_parts)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS ",file=a.txt", .flags = "-Xbatch"});
    jvm_call(jvm, "Waits.sameShape t-same-shape 8");
    struct folded *profile = window_run(jvm, 1500);
    struct truth truth = truth_of(jvm, "t-same-shape");
    double first = 100 * (double)truth.first_ns / (double)(truth.first_ns + truth.second_ns);
    const char *summary = read_file("a.txt");
    const double points = 3.3; /* five standard errors of 25% in 6,000 ticks, and the text's rounding */
    expect_share_error(profile, part_of_caller(summary, "% from GroundTruth.first:") - first, points);
    expect_share_error(profile, part_of_caller(summary, "% from GroundTruth.second:") - (100 - first),
                       points);
    jvm_finish(jvm);
}
END_TEST

/* Among many cold threads, each stack's fingerprint is checked about once a second, so that is the rate of a
 * thread's independent samples. */
START_TEST(cold_threads_that_move_once)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^t-,file=a.collapsed", .flags = "-Xint"});
    jvm_call(jvm, "ColdThreads.run t-then-renamed t-then-ended t-then-dumped %d", 600 * test_env.scale);
    attach(jvm, "dump");
    struct folded *profile = folded_read("a.collapsed", 10);

    struct truth renamed = truth_of(jvm, "t-then-renamed");
    struct truth ended = truth_of(jvm, "t-then-ended");
    struct truth dumped = truth_of(jvm, "t-then-dumped");
    renamed.sample_period_ns = ended.sample_period_ns = NS_PER_S;
    expect_exact(profile, renamed);
    expect_exact(profile, ended);
    expect_share(profile, dumped.pool, ";GroundTruth.first;",
                 (struct share){.part = {dumped.first_ns, dumped.first_ns},
                                .whole_ns = renamed.total.min_ns,
                                .sample_period_ns = NS_PER_S});
    jvm_finish(jvm);
}
END_TEST

START_TEST(more_running_threads_than_cores)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    jvm_call(jvm, "Work.spin t-spin %d", 4 * core_count());
    jvm_call(jvm, "Waits.sameShape t-beside-spin 4");
    struct folded *profile = window_run(jvm, 3000);
    expect_exact(profile, truth_of(jvm, "t-spin"));
    expect_exact(profile, truth_of(jvm, "t-beside-spin"));
    jvm_finish(jvm);
}
END_TEST

START_TEST(java_and_native_code_alternate)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    jvm_call(jvm, "Work.javaAndNative t-java-native %d", _i);
    struct folded *profile = window_run(jvm, 4000);
    expect_exact(profile, truth_of(jvm, "t-java-native"));
    jvm_finish(jvm);
}
END_TEST

START_TEST(stacks_during_gc_pauses)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS, .flags = "-XX:+UseSerialGC"});
    jvm_call(jvm, "Waits.sleepAndWait t-gc-waits 4");
    jvm_call(jvm, "Work.spin t-gc-spins 1");
    jvm_call(jvm, "Work.collectGarbage");
    struct folded *profile = window_run(jvm, 2000);

    struct truth spins = truth_of(jvm, "t-gc-spins");
    ck_assert_int_gt(jvm_number(jvm, "Work.collectingNs"), spins.total.min_ns / 2);
    expect_exact(profile, truth_of(jvm, "t-gc-waits"));
    expect_exact(profile, spins);
    jvm_finish(jvm);
}
END_TEST

/* The whole SIGSTOP is one sample of each thread. These threads keep moving, so only their totals can be
 * judged. */
START_TEST(a_stopped_process_loses_no_time)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    jvm_call(jvm, "Waits.sleepAndWait t-waits 4");
    jvm_call(jvm, "Work.spin t-spins 2");
    window_begin(jvm);
    for (int i = 0; i < 2; i++) {
        let_time_pass(100 * NS_PER_MS);
        jvm_signal(jvm, SIGSTOP);
        let_time_pass(400 * NS_PER_MS);
        jvm_signal(jvm, SIGCONT);
    }
    struct folded *profile = window_end(jvm);
    expect_total(profile, truth_of(jvm, "t-waits"));
    expect_total(profile, truth_of(jvm, "t-spins"));
    jvm_finish(jvm);
}
END_TEST

/* Stops the JVM while the timer thread sleeps. A sampling pass that the stop interrupted would date its later
 * samples before the stop. */
static void freeze_between_passes(struct jvm *jvm)
{
    for (;;) {
        freeze(jvm->child.pid);
        const char *call =
            run("cat $(dirname $(grep -l wallprof-ticker /proc/%d/task/*/comm))/syscall", jvm->child.pid);
        if (next_number(&call) == SYS_futex)
            return;
        jvm_signal(jvm, SIGCONT);
        let_time_pass(NS_PER_MS);
    }
}

/* All waits run out during the stop, so most threads move on before the next sampling pass. */
START_TEST(a_stop_is_charged_to_where_the_threads_stood)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    for (int i = 0; i < 16; i++)
        jvm_call(jvm, "Waits.moveLate t-overdue %d", 700 + i);
    window_begin(jvm);
    let_time_pass(300 * NS_PER_MS);
    freeze_between_passes(jvm);
    let_time_pass(NS_PER_S);
    jvm_signal(jvm, SIGCONT);
    let_time_pass(300 * NS_PER_MS);
    struct folded *profile = window_end(jvm);
    expect_close(profile, truth_of(jvm, "t-overdue"), 1, 10);
    jvm_finish(jvm);
}
END_TEST

Suite *exactness_suite(void)
{
    Suite *suite = suite_create("exactness");
    add_exclusive_test(suite, waiting_pools, 1);
    add_exclusive_test(suite, the_callers_of_a_shared_helper_have_their_parts, 1);
    add_test(suite, cold_threads_that_move_once);
    add_exclusive_test(suite, more_running_threads_than_cores, 1);
    add_exclusive_test(suite, java_and_native_code_alternate, 2);
    add_exclusive_test(suite, stacks_during_gc_pauses, 1);
    add_test(suite, a_stopped_process_loses_no_time);
    add_exclusive_test(suite, a_stop_is_charged_to_where_the_threads_stood, 1);
    return suite;
}
