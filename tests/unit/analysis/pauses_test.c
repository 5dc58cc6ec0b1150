/* What the summary says of pauses and throttling. */
#include <stdlib.h>

#include "profile/pause_figures.h"
#include "profile/time/figures.h"
#include "profile/time/window.h"
#include "tests/unit/support/recordings.h"

enum { TICKS = 2000 };

static const struct tick_range whole = {0, TICKS};
static const struct tick_range spike = {500, 140};
static struct profile *profile;
static char *summary;

static void add_threads(struct profile_labels labels, uint64_t threads, struct tick_range when)
{
    labels.pool = "web-*";
    profile_add_during(profile, &labels, push_frames(profile, labels.idle ? "take" : "app.Cart.add:3"),
                       threads * when.length, when);
}

static void add_figure(const char *name, const char *detail, struct figure figure, struct tick_range when)
{
    profile_add_figure(profile, &(struct figure_key){.name = name, .detail = detail}, figure, when);
}

static void add_pause(const char *cause, uint64_t ms, uint64_t first_tick)
{
    add_figure(FIGURE_PAUSES, cause, (struct figure){1, ms * NS_PER_MS, ms * NS_PER_MS},
               (struct tick_range){first_tick, (ms + 9) / 10});
}

static void watch(const char *detail)
{
    add_figure(FIGURE_PAUSES_WATCHED, detail, (struct figure){.sum = TICKS * TICK_NS}, whole);
}

static void set_up(void)
{
    profile = new_profile(1 << 24);
    profile_begin_timeline(profile, 10);
    profile_set_times(profile, &(struct profile_times){TICK_NS, 0, TICKS * TICK_NS});
    add_threads((struct profile_labels){.state = STATE_WAITING, .idle = true}, 20, whole);
}

static void tear_down(void)
{
    profile_free(profile);
    free(summary);
    summary = NULL;
}

static void expect_summary(const char *part, bool is_there)
{
    ck_assert(print_summary(profile, &summary));
    ck_assert_msg((strstr(summary, part) != NULL) == is_there, "%s:\n%s", part, summary);
}

START_TEST(a_quiet_pool_shows_the_pauses_and_a_window_its_own)
{
    expect_summary("JVM pauses", false);
    watch(WATCHED_ALL);
    expect_summary("JVM pauses: none\n", true);
    add_pause("full GC (System.gc())", 1400, 500);
    add_pause("young GC (Allocation Failure)", 30, 100);
    add_pause("young GC (Allocation Failure)", 50, 1800);
    add_pause(PAUSE_OTHER, 2, 1900);
    expect_summary("JVM pauses: 4, total 1.5 s (7.4% of the time), longest 1.4 s: full GC (System.gc())\n"
                   "  1.4 s in 1: full GC (System.gc()); 80 ms in 2: young GC (Allocation Failure); "
                   "2.0 ms in 1: other safepoints\n",
                   true);
    ck_assert(profile_keep_last(profile, 500, &(struct error){0}));
    expect_summary(
        "JVM pauses: 2, total 52 ms (1.0% of the time), longest 50 ms: young GC (Allocation Failure)\n\n",
        true);
}

START_TEST(no_pause_is_not_claimed_where_only_gc_is_seen)
{
    watch(WATCHED_GC_ONLY);
    expect_summary("JVM pauses: none; only GC is seen", true);
}

START_TEST(a_spike_names_only_a_pause_that_took_much_of_it)
{
    watch(WATCHED_ALL);
    add_threads((struct profile_labels){.state = STATE_PAUSED}, 8, spike);
    add_pause("young GC", 20, 510);
    add_pause("young GC", 900, 1500);
    expect_summary("usually 0.0\n", true);
    add_pause("full GC", 1300, 505);
    expect_summary("usually 0.0; the JVM paused for 1.3 s: full GC\n", true);
}

START_TEST(a_spike_names_only_throttling_that_stands_out)
{
    add_threads((struct profile_labels){.state = STATE_RUNNING}, 8, spike);
    add_figure(FIGURE_THROTTLED_PERIODS, NULL, (struct figure){.count = 200}, whole);
    expect_summary("throttled", false);
    add_figure(FIGURE_THROTTLED_PERIODS, NULL, (struct figure){.sum = 14, .max = 500}, spike);
    add_figure(FIGURE_THROTTLED_TIME, NULL, (struct figure){.sum = 2 * NS_PER_S}, spike);
    expect_summary("Container throttled: at its limit of 0.50 CPUs in 14 of 200 periods (7%), for 2.0 s",
                   true);
    expect_summary("; the container was throttled in 100% of the periods\n", true);
    add_figure(FIGURE_THROTTLED_PERIODS, NULL, (struct figure){.sum = 130}, (struct tick_range){700, 1300});
    expect_summary("the container was throttled", false);
}

static Suite *pauses_suite(void)
{
    TCase *tests = tcase_create("pauses");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_quiet_pool_shows_the_pauses_and_a_window_its_own);
    tcase_add_test(tests, no_pause_is_not_claimed_where_only_gc_is_seen);
    tcase_add_test(tests, a_spike_names_only_a_pause_that_took_much_of_it);
    tcase_add_test(tests, a_spike_names_only_throttling_that_stands_out);
    Suite *suite = suite_create("pauses");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(pauses_suite);
}
