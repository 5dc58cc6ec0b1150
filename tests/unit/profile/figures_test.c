/* Figures over time, through all that can happen to a profile. */
#include <stdio.h>
#include <stdlib.h>

#include "input/pools/rename.h"
#include "profile/memory_limit.h"
#include "profile/merge.h"
#include "profile/model.h"
#include "profile/shrink.h"
#include "profile/small_pools.h"
#include "profile/time/figures.h"
#include "profile/time/window.h"
#include "tests/unit/support/recordings.h"

enum { TICKS = 100, BUCKET_TICKS = 10, LIMIT_BYTES = 1 << 22 };

static struct error err;
static const struct figure_key young = {"pause", "young", NULL};
static const struct figure_key full = {"pause", "full", NULL};
static const struct figure_key pauses = {"pause", NULL, NULL};
static const struct figure_key queue = {"queue", NULL, "web-*"};

#define assert_figure(actual, expected_count, expected_sum, expected_max) \
    do {                                                                  \
        struct figure found = actual;                                     \
        ck_assert_uint_eq(found.count, expected_count);                   \
        ck_assert_uint_eq(found.sum, expected_sum);                       \
        ck_assert_uint_eq(found.max, expected_max);                       \
    } while (0)

static struct profile *empty_recording(uint64_t ticks)
{
    struct profile *profile = new_profile(LIMIT_BYTES);
    profile_begin_timeline(profile, BUCKET_TICKS);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, (int64_t)ticks * TICK_NS});
    return profile;
}

static void add_thread(struct profile *profile, const char *pool)
{
    profile_add_during(profile, &(struct profile_labels){.pool = pool}, push_frames(profile, "work"), TICKS,
                       (struct tick_range){0, TICKS});
}

static struct profile *new_recording(void)
{
    struct profile *profile = empty_recording(TICKS);
    add_thread(profile, queue.pool);
    profile_add_figure(profile, &young, (struct figure){1, 7, 7}, (struct tick_range){3, 1});
    profile_add_figure(profile, &young, (struct figure){1, 5, 5}, (struct tick_range){95, 1});
    profile_add_figure(profile, &full, (struct figure){1, 300, 300}, (struct tick_range){45, 30});
    profile_add_figure(profile, &queue, (struct figure){100, 400, 9}, (struct tick_range){0, TICKS});
    return profile;
}

static void assert_whole(const struct profile *profile)
{
    assert_figure(profile_figure(profile, &young), 2, 12, 7);
    assert_figure(profile_figure(profile, &pauses), 3, 312, 300);
    assert_figure(profile_figure(profile, &queue), 100, 400, 9);
    assert_figure(profile_figure_during(profile, &pauses, (struct tick_range){10, 30}), 0, 0, 0);
    assert_figure(profile_figure_during(profile, &pauses, (struct tick_range){40, 10}), 1, 50, 300);
    assert_figure(profile_figure_during(profile, &pauses, (struct tick_range){50, 10}), 0, 100, 300);
}

static void assert_last_40_ticks(const struct profile *profile)
{
    assert_figure(profile_figure(profile, &young), 1, 5, 5);
    assert_figure(profile_figure(profile, &full), 0, 150, 300);
    assert_figure(profile_figure(profile, &queue), 40, 160, 9);
    assert_figure(profile_figure_during(profile, &pauses, (struct tick_range){30, 10}), 1, 5, 5);
}

START_TEST(figures_survive_copies_files_shrinking_and_supplements)
{
    struct profile *profile = new_recording();
    assert_whole(profile);
    struct profile *copy = profile_copy(profile, &err);
    assert_whole(copy);
    ck_assert(profile_shrink(&copy, LIMIT_BYTES / 2, false));
    assert_whole(copy);
    save(copy, "a.pb.gz");
    struct profile *loaded = load("a.pb.gz");
    assert_whole(loaded);
    struct profile *frozen = empty_recording(TICKS);
    ck_assert(profile_take_supplement(frozen, loaded));
    assert_whole(frozen);
    profile_free(profile);
    profile_free(copy);
    profile_free(loaded);
    profile_free(frozen);
}

START_TEST(a_window_has_its_own_figures)
{
    struct profile *profile = new_recording();
    struct profile *merged = empty_recording(40);
    ck_assert(profile_merge(merged, profile, &(struct merge){.window = {60, 40}}, &err));
    assert_last_40_ticks(merged);
    struct profile *view = profile_view(profile, &err);
    ck_assert(profile_keep_last(view, 40, &err));
    assert_last_40_ticks(view);
    save(view, "a.pb.gz");
    struct profile *loaded = load("a.pb.gz");
    assert_last_40_ticks(loaded);
    profile_free(view);
    profile_free(profile);
    profile_free(merged);
    profile_free(loaded);
}

START_TEST(a_merge_moves_and_scales_times_but_not_values)
{
    struct profile *profile = new_recording();
    struct profile *merged = empty_recording(40 + 2 * TICKS);
    ck_assert(profile_merge(merged, profile, &(struct merge){.offset = 40, .scale = 2}, &err));
    assert_figure(profile_figure(merged, &pauses), 3, 312, 300);
    assert_figure(profile_figure_during(merged, &pauses, (struct tick_range){120, 20}), 1, 50, 300);
    profile_free(profile);
    profile_free(merged);
}

static bool reject_all(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    (void)context, (void)labels, (void)stack, (void)ticks;
    return false;
}

START_TEST(a_filter_drops_the_figures_of_pools_but_not_those_of_the_jvm)
{
    struct profile *profile = new_recording();
    struct profile *merged = empty_recording(TICKS);
    ck_assert(profile_merge(merged, profile, &(struct merge){.choose = reject_all}, &err));
    assert_figure(profile_figure(merged, &pauses), 3, 312, 300);
    assert_figure(profile_figure(merged, &queue), 0, 0, 0);
    profile_free(profile);
    profile_free(merged);
}

static char *name_all_alike(const void *context, const char *thread, const char *pool)
{
    (void)context, (void)thread, (void)pool;
    return strdup("all");
}

START_TEST(figures_follow_joined_and_renamed_pools)
{
    struct profile *profile = new_recording();
    const char *const pools[] = {"split-1-*", "split-2-*", "split-3-*"};
    for (int i = 0; i < COUNT_OF(pools); i++) {
        add_thread(profile, pools[i]);
        profile_add_figure(profile, &(struct figure_key){"queue", NULL, pools[i]}, (struct figure){1, 2, 2},
                           (struct tick_range){0, 1});
    }
    struct pool_joins *joins = pool_joins_find(profile, &err);
    profile_use_joins(profile, joins);
    assert_figure(profile_figure(profile, &(struct figure_key){"queue", NULL, "split-*-*"}), 3, 6, 2);
    profile_use_joins(profile, NULL);
    pool_joins_free(joins);
    ck_assert(pools_rename(&profile, &(struct pool_renamer){.new_name = name_all_alike}, &err));
    assert_figure(profile_figure(profile, &(struct figure_key){"queue", NULL, "all"}), 103, 406, 9);
    assert_figure(profile_figure(profile, &queue), 0, 0, 0);
    assert_figure(profile_figure(profile, &pauses), 3, 312, 300);
    profile_free(profile);
}

START_TEST(many_figures_of_pools_get_wider_buckets_and_keep_their_totals)
{
    enum { POOLS = 50, BUCKETS = 2000 };
    struct profile *profile = empty_recording((uint64_t)BUCKETS * BUCKET_TICKS);
    size_t bytes = profile_totals(profile).bytes;
    for (uint64_t bucket = 0; bucket < BUCKETS; bucket++) {
        for (int i = 0; i < POOLS; i++) {
            char pool[32];
            snprintf(pool, sizeof pool, "pool-%d", i);
            profile_add_figure(profile, &(struct figure_key){"queue", NULL, pool},
                               (struct figure){1, 3, bucket},
                               (struct tick_range){bucket * BUCKET_TICKS, BUCKET_TICKS});
        }
    }
    profile_add_figure(profile, &young, (struct figure){1, 7, 7}, (struct tick_range){13, 1});
    ck_assert_uint_gt(profile_totals(profile).bytes, bytes + LIMIT_BYTES / 128);
    ck_assert_uint_lt(profile_totals(profile).bytes, bytes + LIMIT_BYTES / 32);
    assert_figure(profile_figure(profile, &(struct figure_key){"queue", NULL, "pool-7"}), BUCKETS,
                  3 * (uint64_t)BUCKETS, BUCKETS - 1);
    assert_figure(profile_figure_during(profile, &young, (struct tick_range){10, 10}), 1, 7, 7);
    ck_assert_uint_eq(profile->timeline.bucket_ticks, BUCKET_TICKS);
    profile_free(profile);
}

START_TEST(a_profile_that_is_full_of_threads_still_takes_the_figures_of_the_jvm)
{
    struct profile *profile = new_profile((size_t)32 << (10 + _i));
    for (int i = 0; i < 20000; i++) {
        char thread[256];
        snprintf(thread, sizeof thread, "web-%0200d", i);
        add_ticks(profile, queue.pool, thread, STACK_OVERFLOW, 1);
    }
    profile_add_figure(profile, &young, (struct figure){1, 7, 7}, (struct tick_range){13, 1});
    assert_figure(profile_figure(profile, &young), 1, 7, 7);
    ck_assert_uint_le(profile_totals(profile).bytes, profile_limit(profile));
    profile_free(profile);
}

static Suite *figures_suite(void)
{
    TCase *tests = tcase_create("figures");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, figures_survive_copies_files_shrinking_and_supplements);
    tcase_add_test(tests, a_window_has_its_own_figures);
    tcase_add_test(tests, a_merge_moves_and_scales_times_but_not_values);
    tcase_add_test(tests, a_filter_drops_the_figures_of_pools_but_not_those_of_the_jvm);
    tcase_add_test(tests, figures_follow_joined_and_renamed_pools);
    tcase_add_test(tests, many_figures_of_pools_get_wider_buckets_and_keep_their_totals);
    tcase_add_loop_test(tests, a_profile_that_is_full_of_threads_still_takes_the_figures_of_the_jvm, 0, 4);
    Suite *suite = suite_create("figures");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(figures_suite);
}
