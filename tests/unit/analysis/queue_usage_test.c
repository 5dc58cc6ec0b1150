/* From the readings of executors to a pool's figures, in the whole recording and in parts of it. */
#include <stdlib.h>

#include "agent/engine/queue_totals.h"
#include "analysis/findings.h"
#include "input/combine/combine.h"
#include "tests/unit/support/recordings.h"

enum { TICKS = 1000, ROUNDS_PER_REPORT = 10 };

static struct profile *profile;
static struct error err;
static uint64_t renamed_ticks; /* at the start, for which the workers are known only by a task's name */

static void begin(void)
{
    enter_scratch_directory();
    renamed_ticks = 0;
    profile = new_profile(8 << 20);
    profile_begin_timeline(profile, 10);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, TICKS * TICK_NS});
    struct profile_labels labels = {.pool = "web-*", .state = STATE_WAITING};
    struct tick_range always = {0, TICKS};
    profile_add_during(profile, &labels, push_frames(profile, "shop.Orders.place"), 3 * TICKS, always);
    labels.idle = true;
    profile_add_during(profile, &labels, push_frames(profile, "shop.Acceptor.accept"), TICKS, always);
}

static void end(void)
{
    profile_free(profile);
    leave_scratch_directory();
}

/* Reads one executor at each tick. */
static void record(struct jvm_executor_reading (*read)(uint64_t tick))
{
    struct aggregator aggregator = {.profile = profile, .filter = 1, .end_tick = TICKS};
    struct queue_history history = {0};
    struct queue_totals totals = {.matches = 1};
    for (uint64_t tick = 0; tick <= TICKS; tick++) {
        struct jvm_executor_reading reading = read(tick);
        queue_totals_add(&totals, &history, &reading, START_NS + (int64_t)tick * TICK_NS);
        queue_totals_end_round(&totals);
        if (tick == 0 || tick % ROUNDS_PER_REPORT != 0)
            continue;
        struct tick_range when = {tick - ROUNDS_PER_REPORT, ROUNDS_PER_REPORT};
        queue_totals_report(&totals, tick <= renamed_ticks ? "job-*" : "web-*", when, &aggregator);
        totals = (struct queue_totals){.matches = 1};
    }
}

static struct pool_usage usage(void)
{
    struct findings findings;
    ck_assert(findings_find(&findings, profile, 10));
    struct pool_usage first = findings.usages.pools[0];
    findings_clear(&findings);
    return first;
}

/* Replaces the profile with what `report` makes of that many copies of its file. */
static void report(size_t copies, struct selection selection)
{
    const char *paths[] = {"a.pb.gz", "b.pb.gz"};
    for (size_t i = 0; i < copies; i++)
        save(profile, paths[i]);
    profile_free(profile);
    selection.interval_ns = TICK_NS;
    profile = combine_files(paths, copies, &selection, &(size_t){0}, &err);
    ck_assert_msg(profile, "%s", err.message);
}

static struct selection between(int64_t from_s, int64_t to_s)
{
    return (struct selection){.from = {TIME_OFFSET, from_s * NS_PER_S}, .to = {TIME_OFFSET, to_s * NS_PER_S}};
}

/* 200 tasks a second, which are counted at every fifth tick. From 4 s to 6 s, 100 tasks wait. */
static struct jvm_executor_reading with_a_backlog(uint64_t tick)
{
    bool has_backlog = tick > 400 && tick < 600;
    return (struct jvm_executor_reading){.waiting_tasks = has_backlog ? 100 : 0,
                                         .is_full = has_backlog,
                                         .count = tick % 5 == 0 ? JVM_TASKS_COUNTED : JVM_TASKS_NOT_COUNTED,
                                         .started_tasks = 10,
                                         .limit = 4};
}

START_TEST(the_summary_has_the_means)
{
    record(with_a_backlog);
    report(1, (struct selection){0});
    char *text = NULL;
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "75%  20 queued (max 100), wait 100 ms, 200 tasks/s, limit 4\n");
    free(text);
}
END_TEST

START_TEST(a_window_has_its_own_figures_and_verdict)
{
    record(with_a_backlog);
    report(1, between(4, 6));
    struct pool_usage pool = usage();
    ck_assert_double_eq_tol(pool.queue.length, 100, 1);
    ck_assert_double_eq_tol(pool.queue.wait_ms, 500, 5);
    ck_assert(pool.saturated);
}
END_TEST

START_TEST(a_window_before_the_backlog_has_none)
{
    record(with_a_backlog);
    report(1, between(1, 4));
    struct pool_usage pool = usage();
    ck_assert_double_eq(pool.queue.max_length, 0);
    ck_assert_double_eq(pool.queue.wait_ms, 0);
    ck_assert(!pool.saturated);
}
END_TEST

START_TEST(merged_jvms_add_up_but_for_the_wait)
{
    record(with_a_backlog);
    report(2, (struct selection){0});
    struct queue_usage queue = usage().queue;
    ck_assert_double_eq(queue.limit, 8);
    ck_assert_double_eq_tol(queue.length, 40, 0.5);
    ck_assert_double_eq_tol(queue.tasks_per_s, 400, 0.5);
    ck_assert_double_eq_tol(queue.wait_ms, 100, 1);
}
END_TEST

START_TEST(figures_under_a_tasks_name_go_to_its_home)
{
    renamed_ticks = TICKS / 2;
    record(with_a_backlog);
    profile_set_home(profile, "job-*", "web-*");
    if (_i > 0)
        report((size_t)_i, between(2, 8));
    ck_assert_double_eq_tol(usage().queue.tasks_per_s, _i == 2 ? 400 : 200, 0.5);
}
END_TEST

/* As a ForkJoinPool whose workers fork for a moment. */
static struct jvm_executor_reading uncounted_while_tasks_wait(uint64_t tick)
{
    bool has_backlog = tick > 400 && tick < 450;
    return (struct jvm_executor_reading){.waiting_tasks = has_backlog ? 100 : 0,
                                         .count = has_backlog ? JVM_TASKS_UNKNOWN : JVM_TASKS_COUNTED,
                                         .started_tasks = 1,
                                         .limit = INT32_MAX};
}

START_TEST(the_wait_needs_the_count_of_the_tasks_that_waited)
{
    record(uncounted_while_tasks_wait);
    struct queue_usage queue = usage().queue;
    ck_assert_double_eq_tol(queue.length, 4.9, 0.1);
    ck_assert_double_lt(queue.wait_ms, 0);
    ck_assert_double_lt(queue.limit, 0);
}
END_TEST

static Suite *queue_usage_suite(void)
{
    TCase *tests = tcase_create("queue_usage");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, the_summary_has_the_means);
    tcase_add_test(tests, a_window_has_its_own_figures_and_verdict);
    tcase_add_test(tests, a_window_before_the_backlog_has_none);
    tcase_add_test(tests, merged_jvms_add_up_but_for_the_wait);
    tcase_add_test(tests, the_wait_needs_the_count_of_the_tasks_that_waited);
    tcase_add_loop_test(tests, figures_under_a_tasks_name_go_to_its_home, 0, 3);
    Suite *suite = suite_create("queue_usage");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(queue_usage_suite);
}
