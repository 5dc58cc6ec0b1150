/* Slow requests in a real JVM, against what the workload measured itself. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/cli/command.h"

struct slow_truth {
    double load_ms, refill_ms, store_ms;
    double late_percent; /* of the ticks; a request loses those that were missed at its ends */
};

static int64_t number_in_status(const struct jvm *jvm, const char *label)
{
    return number_after(wallprof(0, "status %d", jvm->child.pid).out, label);
}

static struct slow_truth run_tasks(struct jvm *jvm, int tasks)
{
    char *rest = (char *)jvm_call(jvm, "SlowTasks.run %d", tasks);
    struct slow_truth truth;
    truth.load_ms = strtod(rest, &rest);
    truth.refill_ms = strtod(rest, &rest);
    truth.store_ms = strtod(rest, &rest);
    truth.late_percent =
        100 * (double)number_in_status(jvm, "\nlate ticks: ") / (double)number_in_status(jvm, "\nticks: ");
    return truth;
}

/* expression has no single quote. */
static double number_in(const char *path, const char *expression)
{
    return strtod(run("jq -e '%s' %s", expression, path), NULL);
}

static double ticks_through(const char *path, const char *frame)
{
    return strtod(run("awk 'index($0, \"%s\") { sum += $NF } END { print sum + 0 }' %s", frame, path), NULL);
}

static void expect_slow_time(const char *path, struct slow_truth truth)
{
    double refill_ticks = ticks_through(path, "SlowTasks.refill");
    double ticks = refill_ticks + ticks_through(path, "SlowTasks.store");
    double true_ms = truth.refill_ms + truth.store_ms;
    double found_percent = 100 * 10 * ticks / true_ms;
    double error_points = 100 * (refill_ticks / ticks - truth.refill_ms / true_ms);
    printf("    %.1f%% of the slow tasks' time, share off by %.1f points; %.1f%% of the ticks were late\n",
           found_percent, error_points, truth.late_percent);
    ck_assert_double_le(10 * ticks_through(path, "SlowTasks.load"), truth.load_ms + true_ms / 10);
    ck_assert_double_gt(found_percent, 90 - truth.late_percent);
    ck_assert_double_lt(found_percent, 110);
    ck_assert_double_eq_tol(error_points, 0, 3);
}

START_TEST(slow_tasks_are_found_explained_and_kept_apart)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    pid_t pid = jvm->child.pid;
    jvm_call(jvm, "SlowTasks.start 24");
    wallprof(0, "start %d --filter ^task-", pid);
    struct slow_truth truth = run_tasks(jvm, 2000);
    wallprof(0, "dump %d --slower-than 100ms -o slow.collapsed", pid);
    refused(4, "no request took longer than 60000 ms; the longest took about", "dump %d --slower-than 1m",
            pid);
    /* A worker's tasks that no tick found are counted when a tick finds its next. */
    jvm_call(jvm, "SlowTasks.hold 24");
    for (int64_t ticks = number_in_status(jvm, "\nticks: "); number_in_status(jvm, "\nticks: ") < ticks + 10;)
        let_time_pass(50 * NS_PER_MS);
    wallprof(0, "dump %d -o all.pb.gz -o all.json -o all.trace.json", pid);
    expect_slow_time("slow.collapsed", truth);

    /* The recording is over, so it must not be lost. */
    expect_in(outcome_of("env TMPDIR=. %s stop %d --slower-than 1m -o none.txt", command_path(), pid).err,
              "saved the recording as ./wallprof-");
    jvm_finish(jvm);
    char *summary = wallprof(0, "report wallprof-*.pb.gz").out;
    expect_in(summary, "executor tasks");
    expect_in(summary, "SlowTasks$Task");
    expect_in(summary, "SLOWEST REQUESTS");

    ck_assert_double_eq_tol(number_in("all.json", ".requests.pools[0].count"), 2000 + 24, 50);
    ck_assert_double_gt(number_in("all.json", ".requests.pools[0].p99_ms"), 150);
    double kept = number_in("all.json", ".requests.kept");
    ck_assert_double_eq(
        number_in("all.trace.json", "[.traceEvents[] | select(.cat == \"request\")] | length"), kept);
    char *missing =
        run("%s diff all.pb.gz all.pb.gz --format json | jq -rs '[paths[] | strings] | unique[]' - all.json |"
            "while read -r key; do grep -qF \"\\`$key\\`\" '%s/../docs/json.md' || echo \"$key\"; done",
            command_path(), test_env.build);
    ck_assert_str_eq(missing, "");
}
END_TEST

START_TEST(the_slow_time_is_right_when_most_requests_are_dropped)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    pid_t pid = jvm->child.pid;
    jvm_call(jvm, "SlowTasks.start 64");
    wallprof(0, "start %d --filter ^task- --memlimit 4m", pid);
    struct slow_truth truth = run_tasks(jvm, 10000);
    wallprof(0, "stop %d -o all.pb.gz -o all.json", pid);
    jvm_finish(jvm);
    ck_assert_double_gt(number_in("all.json", ".requests.dropped"),
                        2 * number_in("all.json", ".requests.kept"));
    wallprof(0, "report all.pb.gz --slower-than 100ms -o slow.collapsed");
    expect_slow_time("slow.collapsed", truth);
}
END_TEST

START_TEST(wrong_times_labels_and_files_are_refused)
{
    run("cp '%s'/../tests/cli/files/format-2.pb.gz old.pb.gz", test_env.build);
    refused(1, "--slower-than needs requests, and old.pb.gz has none", "report old.pb.gz --slower-than 1s");
    refused(2, "with its unit, as in 500ms", "report old.pb.gz --slower-than 500");
    refused(2, "is not KEY=REGEX", "diff old.pb.gz old.pb.gz --label endpoint");
    refused(4, "nothing has the label 'user'", "report old.pb.gz --label user=x");
    refused(4, "no value of 'thread_state' matched; there are '", "report old.pb.gz --label thread_state=x");
    expect_in(wallprof(0, "report old.pb.gz -o a.trace.json").err, "without requests, so its trace is empty");
}
END_TEST

Suite *latency_suite(void)
{
    Suite *suite = suite_create("latency");
    add_test(suite, slow_tasks_are_found_explained_and_kept_apart);
    add_test(suite, the_slow_time_is_right_when_most_requests_are_dropped);
    add_test(suite, wrong_times_labels_and_files_are_refused);
    return suite;
}
