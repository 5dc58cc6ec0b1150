/* Any window of a timeline adds up, however it has been widened, cut or merged. */
#include <string.h>

#include "base/hash.h"
#include "profile/merge.h"
#include "profile/time/timeline.h"
#include "tests/unit/support/suites.h"

enum { INTERVAL_NS = 10000000, METHODS = 8, THREADS = 6, MAX_TICKS = 60000 };

static struct error err;
static uint8_t truth[METHODS][MAX_TICKS]; /* how many threads were in each method at each tick */

static struct profile *new_profile(size_t limit_bytes, uint64_t ticks)
{
    struct profile *profile = profile_new(limit_bytes, &err);
    profile_begin_timeline(profile, 10);
    profile_set_times(profile, &(struct profile_times){INTERVAL_NS, 0, (int64_t)ticks * INTERVAL_NS});
    return profile;
}

static void add_stay(struct profile *profile, uint64_t method, uint64_t first, uint64_t length)
{
    const char name[] = {(char)('a' + method), 0};
    uint32_t stack = profile_push(profile, STACK_ROOT, &(struct profile_frame){name, "", 0});
    profile_add_during(profile, &(struct profile_labels){.pool = "p"}, stack, length,
                       (struct tick_range){first, length});
    for (uint64_t tick = first; tick < first + length; tick++)
        truth[method][tick]++;
}

static struct profile *random_profile(size_t limit_bytes, uint64_t ticks)
{
    struct profile *profile = new_profile(limit_bytes, ticks);
    for (uint64_t thread = 1, draw = 0; thread <= THREADS; thread++) {
        for (uint64_t tick = 0, length; tick < ticks; tick += length) {
            length = 1 + random_at(thread, draw++) % (thread * thread * thread);
            length = length < ticks - tick ? length : ticks - tick;
            add_stay(profile, random_at(thread, draw++) % METHODS, tick, length);
        }
    }
    return profile;
}

/* The profile begins at that tick of the truth. */
static void expect_truth(const struct profile *profile, uint64_t first_tick, uint64_t ticks)
{
    static int64_t errors[METHODS][MAX_BUCKETS];
    memset(errors, 0, sizeof errors);
    for (int method = 0; method < METHODS; method++)
        for (uint64_t tick = 0; tick < ticks; tick++)
            errors[method][tick / profile->timeline.bucket_ticks] -= truth[method][first_tick + tick];
    struct runs *runs = runs_new(profile);
    struct sample sample;
    for (size_t cursor = 0, count; profile_next_sample(profile, &cursor, &sample);)
        for (const struct run *run = runs_of(runs, &sample, &count); count-- > 0; run++)
            for (uint32_t i = 0; i < run->buckets; i++)
                errors[*function_at(profile, sample.stack) - 'a'][run->first_bucket + i] +=
                    (int64_t)run->ticks_each;
    runs_free(runs);
    ck_assert(memcmp(errors, (int64_t[METHODS][MAX_BUCKETS]){{0}}, sizeof errors) == 0);
    ck_assert_uint_eq(profile_totals(profile).ticks, THREADS * ticks);
}

static const struct {
    size_t limit_bytes;
    uint64_t ticks;
    uint64_t least_width, most_width;
} cases[] = {{64 << 20, 2995, 10, 10}, {64 << 20, MAX_TICKS, 20, 20}, {64 << 10, 2995, 80, 640}};

START_TEST(each_bucket_is_exact_and_so_is_each_window)
{
    struct profile *profile = random_profile(cases[_i].limit_bytes, cases[_i].ticks);
    uint64_t width = profile->timeline.bucket_ticks;
    ck_assert(width >= cases[_i].least_width && width <= cases[_i].most_width);
    ck_assert_uint_le(profile_totals(profile).bytes, cases[_i].limit_bytes);
    expect_truth(profile, 0, cases[_i].ticks);
    const struct tick_range wanted[] = {{1234, 777}, {0, 1}, {2000, UINT64_MAX}};
    for (int i = 0; i < 3; i++) {
        struct tick_range window = profile_window(profile, wanted[i]);
        ck_assert_uint_eq(window.first_tick, wanted[i].first_tick / width * width);
        struct profile *part = new_profile(64 << 20, window.length);
        ck_assert(profile_merge(part, profile, &(struct merge){.window = window}, &err));
        expect_truth(part, window.first_tick, window.length);
        profile_free(part);
    }
    profile_free(profile);
}
END_TEST

START_TEST(a_thread_that_never_moves_takes_two_deltas)
{
    struct profile *profile = new_profile(64 << 20, 30000);
    add_stay(profile, 0, 3, 29000);
    ck_assert_uint_eq(profile->timeline.deltas.count, 2);
    profile_free(profile);
}
END_TEST

START_TEST(ticks_without_a_time_end_the_timeline)
{
    struct profile *profile = random_profile(64 << 20, 100);
    struct profile *timeless = profile_new(1 << 20, &err);
    profile_add(timeless, &(struct profile_labels){.pool = "q"}, STACK_OVERFLOW, 5);
    ck_assert(profile_merge(profile, timeless, &(struct merge){.scale = 3}, &err));
    ck_assert_uint_eq(timeline_buckets(profile), 0);
    ck_assert_uint_eq(profile_totals(profile).ticks, THREADS * 100 + 15);
    profile_free(timeless);
    profile_free(profile);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("timeline");
    TCase *tests = tcase_create("timeline");
    tcase_add_loop_test(tests, each_bucket_is_exact_and_so_is_each_window, 0, sizeof cases / sizeof *cases);
    tcase_add_test(tests, a_thread_that_never_moves_takes_two_deltas);
    tcase_add_test(tests, ticks_without_a_time_end_the_timeline);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
