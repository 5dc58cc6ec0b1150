/* When a pool is called saturated or starved. */
#include <stdlib.h>

#include "analysis/findings.h"
#include "input/combine/combine.h"
#include "profile/time/window.h"
#include "tests/unit/support/recordings.h"

#define JUC "java.util.concurrent."
#define WORKER "java.lang.Thread.run " JUC "ThreadPoolExecutor.runWorker "
#define PARK " " JUC "locks.LockSupport.park jdk.internal.misc.Unsafe.park"
#define TASK WORKER "shop.Orders.place" PARK
#define IDLE WORKER JUC "ThreadPoolExecutor.getTask" PARK
#define JBOSS "java.lang.Thread.run org.jboss.threads.EnhancedQueueExecutor$ThreadBody.run"

enum { TICKS = 1000 };

static struct profile *profile;
static struct findings findings;
static struct error err;

static void begin(void)
{
    enter_scratch_directory();
    profile = new_profile(8 << 20);
    profile_begin_timeline(profile, 10);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, TICKS * TICK_NS});
}

static void end(void)
{
    findings_clear(&findings);
    profile_free(profile);
    leave_scratch_directory();
}

static void add(struct profile_labels labels, const char *frames, double threads)
{
    if (!labels.pool)
        labels.pool = "web-*";
    profile_add_during(profile, &labels, push_frames(profile, frames), (uint64_t)(threads * TICKS),
                       (struct tick_range){0, TICKS});
}

#define WAITS ((struct profile_labels){.state = STATE_WAITING})
#define RUNS ((struct profile_labels){.state = STATE_RUNNING})
#define RESTS ((struct profile_labels){.state = STATE_WAITING, .idle = true})

/* Of the first pool. */
static struct pool_usage usage(void)
{
    findings_clear(&findings);
    ck_assert(findings_find(&findings, profile, 10));
    ck_assert_uint_gt(findings.usages.count, 0);
    return findings.usages.pools[0];
}

/* Replaces the profile with what `report` makes of its file. */
static void report(struct selection selection)
{
    save(profile, "a.pb.gz");
    profile_free(profile);
    selection.interval_ns = TICK_NS;
    profile = combine_files(&(const char *){"a.pb.gz"}, 1, &selection, &(size_t){0}, &err);
    ck_assert_msg(profile, "%s", err.message);
}

static void report_with_filter(const char *pattern)
{
    struct name_filter *names = name_filter_new(pattern, NULL, &err);
    report((struct selection){.names = names});
    name_filter_free(names);
}

static const struct {
    const char *frames;
    double threads;
    unsigned evidence;
    bool is_saturated;
} busy_pools[] = {
    {TASK, 4, 0, true},
    {TASK, 1, 0, false},
    {TASK, 1, POOL_TASKS_WAITED, true},
    {TASK, 4, POOL_FINISHED_TASKS | POOL_IN_FIRST_TASK, true},
    {TASK, 4, POOL_TASKS_WAITED | POOL_HAD_ROOM, true},
    {TASK, 4, POOL_IN_FIRST_TASK, false},
    {TASK, 4, POOL_HAD_ROOM, false},
    {WORKER "shop.Feed$1.run shop.Feed.receiveLoop shop.Feed.next" PARK, 4, 0, false},
    {WORKER "shop.A.a shop.B.b shop.C.c shop.D.retryLoop" PARK, 4, 0, true},
    {JBOSS " org.jboss.threads.EnhancedQueueExecutor$PoolThreadNode.park" PARK, 4, 0, false},
    {JBOSS " org.jboss.threads.EnhancedQueueExecutor$PoolThreadNode.park" PARK " Unsafe_Park Parker::park", 4,
     0, false},
    {JBOSS " org.jboss.threads.ContextHandler$1.runWith shop.Orders.place" PARK, 4, 0, true},
    {"java.lang.Thread.run shop.Orders.place" PARK, 4, 0, false},
};

START_TEST(a_busy_pool_is_saturated_only_with_evidence)
{
    add(WAITS, busy_pools[_i].frames, busy_pools[_i].threads);
    profile_add_evidence(profile, "web-*", busy_pools[_i].evidence);
    report((struct selection){0});
    ck_assert_int_eq(usage().saturated, busy_pools[_i].is_saturated);
}
END_TEST

START_TEST(time_outside_the_filter_is_busy_only_if_idle_time_is_inside)
{
    add(WAITS, TASK, 0.6);
    profile_add_filtered_out(profile, "web-*", true, 15 * TICKS);
    ck_assert(usage().is_partial && !usage().saturated);
    ck_assert_uint_eq(usage().busy_ticks, 600);
    char *text = NULL;
    ck_assert(print_summary(profile, &text));
    assert_contains(text, " 0.6        the filter may hide idle time, 15.0 more left the filter\n");
    free(text);

    add(RESTS, IDLE, 0.1);
    ck_assert(!usage().is_partial && usage().saturated);
    ck_assert_uint_eq(usage().busy_ticks, 15600);
    ck_assert(profile_keep_last(profile, TICKS / 2, &err));
    ck_assert(!usage().saturated); /* the file does not say when that time was */
}
END_TEST

START_TEST(a_pool_that_was_never_sampled_says_where_its_threads_went)
{
    profile_add_filtered_out(profile, "web-*", true, 4 * TICKS);
    char *text = NULL;
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "4.0 more left the filter\n");
    assert_contains(text, "No time was recorded.");
    free(text);
}
END_TEST

START_TEST(a_pool_that_was_never_sampled_is_listed_beside_others)
{
    add(RESTS, IDLE, TICKS);
    profile_add_filtered_out(profile, "unseen-*", true, 4 * TICKS);
    char *text = NULL;
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "unseen-*");
    assert_contains(text, "4.0 more left the filter\n");
    free(text);
}
END_TEST

START_TEST(a_filter_on_a_file_makes_no_pool_saturated)
{
    add(RESTS, IDLE, 30);
    add((struct profile_labels){.pool = "GET /a", .home = "web-*"}, TASK, 2);
    report_with_filter("GET");
    ck_assert(usage().is_partial && !usage().saturated);
}
END_TEST

START_TEST(some_threads_of_a_pool_are_not_a_saturated_pool)
{
    add((struct profile_labels){.thread = "web-1"}, TASK, 1);
    add((struct profile_labels){.thread = "web-2", .idle = true}, IDLE, 1);
    report_with_filter("web-1");
    ck_assert(!usage().is_partial && !usage().saturated);
}
END_TEST

START_TEST(a_filter_on_the_workers_own_name_keeps_the_verdict)
{
    add(RUNS, TASK, 0.01);
    add((struct profile_labels){.pool = "GET /a", .home = "web-*"}, TASK, 4);
    report_with_filter("web");
    ck_assert(usage().saturated);
}
END_TEST

START_TEST(starved_needs_a_real_part_of_the_busy_time)
{
    add(RUNS, TASK, 2);
    profile_add_cpu(profile, "web-*", 20, 80);
    ck_assert(usage().starved);
    add(WAITS, TASK, 18);
    ck_assert(!usage().starved);
    ck_assert_double_eq_tol(usage().queued_share, 0.08, 1e-9);
}
END_TEST

START_TEST(a_window_has_no_wait_for_a_cpu)
{
    add(RUNS, TASK, 2);
    profile_add_cpu(profile, "web-*", 20, 80);
    if (_i == 0)
        ck_assert(profile_keep_last(profile, TICKS / 2, &err));
    else
        report((struct selection){.from = {TIME_OFFSET, 5 * NS_PER_S}});
    ck_assert(!usage().starved);
    ck_assert_double_lt(usage().queued_share, 0);
}
END_TEST

START_TEST(pools_with_inferred_idle_time_are_named_largest_first)
{
    add((struct profile_labels){.pool = "a-*", .idle = true, .idle_inferred = true}, "shop.A.loop" PARK, 1);
    add((struct profile_labels){.pool = "b-*", .idle = true, .idle_inferred = true}, "shop.B.loop" PARK, 3);
    add((struct profile_labels){.pool = "c-*", .idle = true, .idle_inferred = true}, "shop.C.loop" PARK, 2);
    add(RESTS, IDLE, 4);
    profile_set_top(profile, 2);
    char *text = NULL;
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "\nidle by inference (--infer=off counts it as busy): b-*, c-* and 1 more\n");
    free(text);
}
END_TEST

static Suite *verdicts_suite(void)
{
    TCase *tests = tcase_create("verdicts");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_loop_test(tests, a_busy_pool_is_saturated_only_with_evidence, 0, COUNT_OF(busy_pools));
    tcase_add_test(tests, time_outside_the_filter_is_busy_only_if_idle_time_is_inside);
    tcase_add_test(tests, a_pool_that_was_never_sampled_says_where_its_threads_went);
    tcase_add_test(tests, a_pool_that_was_never_sampled_is_listed_beside_others);
    tcase_add_test(tests, a_filter_on_a_file_makes_no_pool_saturated);
    tcase_add_test(tests, some_threads_of_a_pool_are_not_a_saturated_pool);
    tcase_add_test(tests, a_filter_on_the_workers_own_name_keeps_the_verdict);
    tcase_add_test(tests, starved_needs_a_real_part_of_the_busy_time);
    tcase_add_loop_test(tests, a_window_has_no_wait_for_a_cpu, 0, 2);
    tcase_add_test(tests, pools_with_inferred_idle_time_are_named_largest_first);
    Suite *suite = suite_create("verdicts");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(verdicts_suite);
}
