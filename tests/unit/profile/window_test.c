/* profile_keep_last must give what merging the same window into a new profile gives. */
#include "profile/time/window.h"

#include <stdlib.h>

#include "profile/memory_limit.h"
#include "profile/merge.h"
#include "profile/time/timeline.h"
#include "tests/unit/support/recordings.h"

static struct error err;

static uint64_t duration_ticks(const struct profile *profile)
{
    return (uint64_t)(profile_times(profile).duration_ns / TICK_NS);
}

static struct profile *merged_last(const struct profile *profile, uint64_t ticks)
{
    struct tick_range wanted = {duration_ticks(profile) - ticks, ticks};
    struct merge merge = {.window = profile_window(profile, wanted)};
    struct profile *merged = new_profile(64 << 20);
    profile_begin_timeline(merged, 10);
    ck_assert(profile_merge(merged, profile, &merge, &err));
    profile_set_times(merged,
                      &(struct profile_times){TICK_NS, START_NS + (int64_t)merge.window.first_tick * TICK_NS,
                                              (int64_t)merge.window.length * TICK_NS});
    return merged;
}

static void assert_same_time(const struct profile *actual, const struct profile *expected)
{
    ck_assert_uint_eq(actual->totals.ticks, expected->totals.ticks);
    ck_assert_uint_eq(actual->totals.overflow_ticks, expected->totals.overflow_ticks);
    ck_assert_mem_eq(&actual->times, &expected->times, sizeof actual->times);
    ck_assert_uint_eq(actual->timeline.bucket_ticks, expected->timeline.bucket_ticks);
    ck_assert_uint_eq(actual->timeline.buckets, expected->timeline.buckets);
    for (uint64_t end = 1; end <= duration_ticks(expected); end *= 3) {
        struct tick_range start = {0, end};
        ck_assert_uint_eq(ticks_during(actual, "db-*", start), ticks_during(expected, "db-*", start));
    }
    if (ticks_during(expected, "web-*", (struct tick_range){0, UINT64_MAX}) == 0)
        return; /* merging leaves out the figures of a pool that has no time */
    struct pool_facts facts = profile_facts_of_pool(actual, "web-*");
    struct pool_facts expected_facts = profile_facts_of_pool(expected, "web-*");
    ck_assert_mem_eq(&facts, &expected_facts, sizeof facts);
}

/* Cuts a page's counts of requests out of it, and returns their ticks. A view has a row for each kept
 * request, where a loaded profile has one for each length. */
static double cut_latency_rows(char *text)
{
    char *rows = strstr(text, "\"latency\":[");
    if (!rows)
        return 0;
    const char *end = strchr(rows, ']');
    const char key[] = "\"ticks\":";
    double ticks = 0;
    for (const char *at = strstr(rows, key); at && at < end; at = strstr(at + 1, key))
        ticks += strtod(at + strlen(key), NULL);
    memmove(rows, end, strlen(end) + 1);
    return ticks;
}

/* A writer that bypassed the window would write earlier ticks too. `loaded` has none of those. */
static void assert_same_files(const struct profile *view, const struct profile *loaded)
{
    static const char *const paths[] = {"last.collapsed", "last.txt", "last.html"};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        save(view, paths[i]);
        char *actual = read_text(paths[i]);
        save(loaded, paths[i]);
        char *expected = read_text(paths[i]);
        ck_assert_double_eq_tol(cut_latency_rows(actual), cut_latency_rows(expected), 0.01);
        size_t same = 0;
        while (actual[same] && actual[same] == expected[same])
            same++;
        size_t shown = same > 200 ? same - 200 : 0;
        ck_assert_msg(actual[same] == expected[same], "%s differs:\n%.400s\n%.400s", paths[i], actual + shown,
                      expected + shown);
        free(actual);
        free(expected);
    }
}

START_TEST(the_last_ticks_of_a_view_equal_a_merged_window)
{
    struct profile *profile = random_recording((uint64_t)_i);
    uint64_t all_ticks = profile->totals.ticks;
    uint64_t ticks = 1 + duration_ticks(profile) * (uint64_t)(_i % 7) / 7;
    struct profile *expected = merged_last(profile, ticks);
    struct profile *view = profile_view(profile, &err);
    ck_assert(profile_keep_last(view, ticks, &err));
    assert_same_time(view, expected);

    save(view, "last.pb.gz");
    struct profile *loaded = load("last.pb.gz");
    assert_same_time(loaded, expected);
    ck_assert_uint_eq(loaded->totals.samples, view->totals.samples);
    assert_same_files(view, loaded);
    profile_free(loaded);
    profile_free(view);
    profile_free(expected);
    ck_assert_uint_eq(profile->totals.ticks, all_ticks);
    profile_free(profile);
}
END_TEST

static Suite *window_suite(void)
{
    TCase *tests = tcase_create("window");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, the_last_ticks_of_a_view_equal_a_merged_window, 0, 35);
    Suite *suite = suite_create("window");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(window_suite);
}
