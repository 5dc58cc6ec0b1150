/* From the JVM's counters and GC events to the figures of a profile, in simulated time. */
#include <stdio.h>

#include "agent/engine/pause_tracker.h"
#include "base/clock.h"
#include "profile/pause_figures.h"
#include "tests/unit/agent/fakes/fake_pauses.h"
#include "tests/unit/support/fixtures.h"

#define YOUNG "young GC"
#define FULL "full GC"

static const struct tick_schedule schedule = {
    .start_ns = NS_PER_S, .interval_ns = 10 * NS_PER_MS, .end_ns = INT64_MAX};
static struct pause_tracker tracker;
static struct aggregator aggregator;
static int64_t now_ns, safepoint_start_ns;

static void set_up(void)
{
    fake_pauses =
        (struct fake_pauses){.reports_gc = true, .has_counters = true, .counters = {7, 900, 5000, false}};
    aggregator = (struct aggregator){.profile = new_profile(1 << 22), .end_tick = UINT64_MAX};
    profile_begin_timeline(aggregator.profile, 10);
    now_ns = schedule.start_ns;
    pause_tracker_init(&tracker, &schedule);
}

static void tear_down(void)
{
    profile_free(aggregator.profile);
    fake_pauses = (struct fake_pauses){0};
}

static void poll_after(int ms)
{
    now_ns += ms * NS_PER_MS;
    pause_tracker_poll(&tracker, &aggregator, now_ns);
}

static void begin_safepoint(int sync_ms)
{
    safepoint_start_ns = now_ns;
    fake_pauses.counters.count++;
    fake_pauses.counters.sync_ns += sync_ms * NS_PER_MS;
    now_ns += sync_ms * NS_PER_MS;
    if (fake_pauses.counters.total_omits_sync)
        safepoint_start_ns = now_ns;
}

static void end_safepoint_after(int ms)
{
    now_ns += ms * NS_PER_MS;
    fake_pauses.counters.total_ns += now_ns - safepoint_start_ns;
}

static void end_gc_after(int ms, const char *name)
{
    now_ns += ms * NS_PER_MS;
    struct jvm_gc_pause *pause = &fake_pauses.gc[fake_pauses.gc_count++ % FAKE_GC_PAUSES];
    *pause = (struct jvm_gc_pause){.start_ns = fake_pauses.open_gc_start_ns, .end_ns = now_ns};
    jvm_read_safepoints(&pause->at_start);
    snprintf(pause->name, sizeof pause->name, "%s", name);
    fake_pauses.open_gc_start_ns = 0;
}

static void collect(int ms, const char *name)
{
    fake_pauses.open_gc_start_ns = now_ns;
    end_gc_after(ms, name);
}

/* "count total longest", in ms. */
static const char *figure_during(const char *cause, struct tick_range when)
{
    static char text[64];
    struct figure_key key = {.name = FIGURE_PAUSES, .detail = cause};
    struct figure figure = profile_figure_during(aggregator.profile, &key, when);
    snprintf(text, sizeof text, "%d %d %d", (int)figure.count, (int)(figure.sum / NS_PER_MS),
             (int)(figure.max / NS_PER_MS));
    return text;
}

static const char *figure_of(const char *cause)
{
    return figure_during(cause, (struct tick_range){0, UINT64_MAX});
}

START_TEST(a_pause_is_its_whole_safepoint_at_its_own_time)
{
    fake_pauses.counters.total_omits_sync = _i;
    poll_after(500);
    begin_safepoint(2);
    collect(7, YOUNG);
    collect(290, FULL);
    poll_after(0);
    end_safepoint_after(1);
    poll_after(40);
    ck_assert_str_eq(figure_of(FULL), "1 300 300");
    ck_assert_str_eq(figure_of(NULL), "1 300 300");
    ck_assert_str_eq(figure_during(NULL, (struct tick_range){60, 10}), "0 100 300");
    ck_assert_str_eq(figure_during(NULL, (struct tick_range){0, 40}), "0 0 0");
}

/* The rest of it is a shorter collection, or none. */
START_TEST(a_safepoint_that_outlasts_its_collection_loses_no_time)
{
    poll_after(10);
    begin_safepoint(1);
    collect(105, YOUNG);
    if (_i)
        collect(100, FULL);
    end_safepoint_after(_i ? 0 : 100);
    poll_after(40);
    ck_assert_str_eq(figure_of(NULL), "1 206 206");
}
END_TEST

START_TEST(safepoints_between_two_polls_are_told_apart)
{
    fake_pauses.counters.total_omits_sync = _i;
    begin_safepoint(0);
    end_safepoint_after(3);
    begin_safepoint(1);
    collect(20, YOUNG);
    end_safepoint_after(0);
    begin_safepoint(0);
    end_safepoint_after(5);
    begin_safepoint(0);
    fake_pauses.open_gc_start_ns = now_ns;
    poll_after(1);
    end_gc_after(9, FULL);
    end_safepoint_after(0);
    poll_after(1);
    ck_assert_str_eq(figure_of(NULL), "4 39 20");
    ck_assert(strncmp(figure_of(PAUSE_OTHER), "2 ", 2) == 0);
    ck_assert_str_eq(figure_of(FULL), "1 10 10");
}

START_TEST(a_collection_that_has_not_begun_at_a_poll_counts_once)
{
    poll_after(100);
    begin_safepoint(1);
    collect(4, YOUNG);
    end_safepoint_after(1);
    begin_safepoint(1);
    poll_after(0);
    collect(4, YOUNG);
    end_safepoint_after(1);
    poll_after(1);
    ck_assert_str_eq(figure_of(YOUNG), "2 12 6");
    ck_assert_str_eq(figure_of(NULL), "2 12 6");
}

START_TEST(a_long_wait_for_threads_is_not_blamed_on_the_collector)
{
    fake_pauses.counters.total_omits_sync = _i;
    begin_safepoint(800);
    collect(5, YOUNG);
    end_safepoint_after(0);
    poll_after(1);
    ck_assert_str_eq(figure_of(PAUSE_SLOW_SYNC), "1 805 805");
    ck_assert_str_eq(figure_of(YOUNG), "0 0 0");
}

START_TEST(without_counters_only_collections_are_seen)
{
    fake_pauses.has_counters = false;
    pause_tracker_init(&tracker, &schedule);
    begin_safepoint(1);
    collect(20, "GC");
    end_safepoint_after(1);
    poll_after(100);
    ck_assert_str_eq(figure_of(NULL), "1 20 20");
    struct figure_key watched = {.name = FIGURE_PAUSES_WATCHED, .detail = WATCHED_GC_ONLY};
    ck_assert_uint_eq(profile_figure(aggregator.profile, &watched).sum,
                      ticks_due_by(&schedule, now_ns) * (uint64_t)schedule.interval_ns);
}

START_TEST(a_period_that_ends_within_a_pause_gets_its_part)
{
    aggregator.end_tick = 30;
    poll_after(99);
    begin_safepoint(1);
    if (_i)
        fake_pauses.open_gc_start_ns = now_ns;
    poll_after(0);
    poll_after(400);
    pause_tracker_report_open(&tracker, &aggregator);
    ck_assert_str_eq(figure_of(_i ? "GC" : PAUSE_OTHER), "1 200 400");
}

START_TEST(collections_that_were_missed_still_count_as_gc)
{
    for (int i = 0; i < 20; i++) {
        begin_safepoint(0);
        collect(2, YOUNG);
        end_safepoint_after(0);
    }
    poll_after(1);
    ck_assert_str_eq(figure_of(NULL), "20 40 2");
    ck_assert_str_eq(figure_of(PAUSE_OTHER), "0 0 0");
}

static Suite *pause_tracker_suite(void)
{
    TCase *tests = tcase_create("pause_tracker");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_pause_is_its_whole_safepoint_at_its_own_time, 0, 2);
    tcase_add_loop_test(tests, safepoints_between_two_polls_are_told_apart, 0, 2);
    tcase_add_loop_test(tests, a_long_wait_for_threads_is_not_blamed_on_the_collector, 0, 2);
    tcase_add_test(tests, a_collection_that_has_not_begun_at_a_poll_counts_once);
    tcase_add_test(tests, without_counters_only_collections_are_seen);
    tcase_add_loop_test(tests, a_period_that_ends_within_a_pause_gets_its_part, 0, 2);
    tcase_add_test(tests, collections_that_were_missed_still_count_as_gc);
    Suite *suite = suite_create("pause_tracker");
    tcase_add_loop_test(tests, a_safepoint_that_outlasts_its_collection_loses_no_time, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(pause_tracker_suite);
}
