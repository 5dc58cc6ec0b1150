#include <stdio.h>
#include <stdlib.h>

#include "analysis/time/spikes.h"
#include "base/clock.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

#define LOAD "shop.Orders.load:45"
#define RESERVE "shop.Stock.reserve:55"
#define VIRTUAL "java.lang.VirtualThread.run:329 "

enum { BUCKET_TICKS = 10, BUCKETS = 300 }; /* 30 s at 10 ms */

static struct profile *profile;
static char *text;
static struct error err;
static uint64_t seed;

static void begin(void)
{
    profile = new_profile(64 << 20);
    const int64_t start_ns = (20000LL * 86400 + 14 * 3600 + 3 * 60 + 20) * NS_PER_S;
    profile_set_times(profile, &(struct profile_times){10 * NS_PER_MS, start_ns, 30 * NS_PER_S});
    profile_begin_timeline(profile, BUCKET_TICKS);
}

static void end(void)
{
    profile_free(profile);
    free(text);
    text = NULL;
}

static void add_threads(struct profile_labels labels, const char *frames, uint64_t threads, uint64_t from,
                        uint64_t to)
{
    struct tick_range when = {from * BUCKET_TICKS, (to - from) * BUCKET_TICKS};
    profile_add_during(profile, &labels, push_frames(profile, frames), threads * when.length, when);
}

static void add_busy(const char *pool, const char *frames, uint64_t threads, uint64_t from, uint64_t to)
{
    add_threads((struct profile_labels){.pool = pool, .state = STATE_IO}, frames, threads, from, to);
}

static void add_idle(const char *pool, uint64_t threads, uint64_t from, uint64_t to)
{
    add_threads((struct profile_labels){.pool = pool, .state = STATE_WAITING, .idle = true}, "take", threads,
                from, to);
}

static void add_blocked(const char *owner, const char *owner_frames, uint64_t threads, uint64_t from,
                        uint64_t to)
{
    struct profile_lock lock = {.type = "shop.Inventory",
                                .owner_pool = owner,
                                .owner_outside = true,
                                .owner_state = STATE_IO,
                                .owner_stack = push_frames(profile, owner_frames)};
    add_threads((struct profile_labels){.pool = "web-*", .state = STATE_BLOCKED, .lock = lock}, RESERVE,
                threads, from, to);
}

static void assert_spikes(const char *expected)
{
    ck_assert(print_summary(profile, &text));
    const char *start = strstr(text, "SPIKE");
    size_t length = start ? (size_t)(strstr(start, "\n\n") + 1 - start) : 0;
    ck_assert_msg(length == strlen(expected) && (!start || strncmp(start, expected, length) == 0),
                  "expected\n%s\nbut got\n%.2500s", expected, text);
}

/* 40 threads are busy throughout. The stall's owner is sched-*, although audit-* keeps threads waiting for
 * longer over the whole profile. */
static void fill_stall(void)
{
    add_busy("web-*", LOAD, 37, 0, 123);
    add_blocked("audit-*", "shop.Audit.write:7", 3, 0, 123);
    add_blocked("sched-*", "shop.Config.reload:80", 40, 123, 143);
    add_busy("web-*", LOAD, 37, 143, BUCKETS);
    add_blocked("audit-*", "shop.Audit.write:7", 3, 143, BUCKETS);
}

START_TEST(a_stall_is_reported_with_its_time_call_site_and_owner)
{
    fill_stall();
    assert_spikes("SPIKE at 12.3 s (14:03:32.3 UTC) for 2.0 s: 40.0 threads of web-*, usually 3.0\n"
                  "                 blocked   Stock.reserve:55 on Inventory\n"
                  "                           held by sched-* (outside the filter) in Config.reload:80\n");
}
END_TEST

START_TEST(the_three_largest_are_shown_and_each_once)
{
    const char *const pools[] = {"a", "b", "c\033[2J", "d"};
    for (uint64_t i = 0; i < 4; i++) {
        add_idle(pools[i], 50, 0, BUCKETS);
        add_busy(pools[i], LOAD, 10 * (i + 1), 100 + 60 * i, 120 + 60 * i);
    }
    assert_spikes("SPIKE at 28.0 s (14:03:48.0 UTC) until the end: 40.0 threads of d, usually 0.0\n"
                  "                 io        Orders.load:45\n"
                  "SPIKE at 22.0 s (14:03:42.0 UTC) for 2.0 s: 30.0 threads of c_[2J, usually 0.0\n"
                  "                 io        Orders.load:45\n"
                  "SPIKE at 16.0 s (14:03:36.0 UTC) for 2.0 s: 20.0 threads of b, usually 0.0\n"
                  "                 io        Orders.load:45\n");
}
END_TEST

START_TEST(a_burst_over_many_causes_is_reported_for_the_pool)
{
    profile_set_times(profile, &(struct profile_times){10 * NS_PER_MS, 0, 30 * NS_PER_S});
    add_busy("web-*", LOAD, 2, 0, BUCKETS);
    for (int line = 1; line <= 18; line++) {
        char frames[32];
        snprintf(frames, sizeof frames, "shop.Api.get:%d", line);
        add_busy("web-*", frames, 1, 50, 60);
    }
    assert_spikes("SPIKE at 5.0 s for 1.0 s: 20.0 busy threads of web-*, usually 2.0\n"
                  "            10%  io        Orders.load:45\n");
}
END_TEST

static uint64_t random_below(uint64_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % bound;
}

/* Tasks of up to a second arrive at random. */
START_TEST(noise_neither_makes_nor_hides_a_spike)
{
    const uint64_t tasks[] = {50, 200, 1000, 5000};
    seed = (uint64_t)_i;
    add_idle("web-*", 1, 0, BUCKETS);
    for (uint64_t i = 0; i < tasks[_i % 4]; i++) {
        uint64_t to = 1 + random_below(BUCKETS + 10);
        uint64_t length = 1 + random_below(10);
        if (to < BUCKETS + length)
            add_busy("web-*", LOAD, 1, to > length ? to - length : 0, to < BUCKETS ? to : BUCKETS);
    }
    assert_spikes("");
    add_busy("web-*", LOAD, 200, 100, 120);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "SPIKE at ");
}
END_TEST

START_TEST(start_up_growth_batches_and_blips_are_not_spikes)
{
    add_busy("new-*", "shop.Setup.run:1", 20, 200, 215);
    add_busy("new-*", LOAD, 20, 215, BUCKETS);
    add_busy("grown-*", LOAD, 2, 0, BUCKETS);
    add_busy("grown-*", LOAD, 30, 220, BUCKETS);
    add_busy("main", "shop.Main.first:1", 1, 0, 100);
    add_busy("main", "shop.Main.second:2", 1, 100, 120);
    add_busy("main", "shop.Main.third:3", 1, 120, BUCKETS);
    add_idle("batch-*", 10, 0, BUCKETS);
    for (uint64_t from = 10; from < BUCKETS; from += 30)
        add_busy("batch-*", LOAD, 10, from, from + 5);
    add_idle("blip-*", 10, 0, BUCKETS);
    add_busy("blip-*", LOAD, 10, 50, 52);
    add_busy("web-*", LOAD, 40, 0, 50); /* the work around a long stall */
    add_blocked("sched-*", "shop.Config.reload:80", 40, 50, 250);
    add_busy("web-*", LOAD, 40, 250, BUCKETS);
    assert_spikes("");
}
END_TEST

START_TEST(weighted_samples_neither_make_nor_hide_a_spike)
{
    profile_add_sampling(profile, &(struct profile_sampling){.max_weight = 500});
    add_idle("virtual-*", 30000, 0, BUCKETS);
    add_busy("virtual-*", VIRTUAL LOAD, 1000, 50, 54);
    add_busy("virtual-*", VIRTUAL RESERVE, 5000, 70, 90);
    add_busy("web-*", LOAD, 1, 0, BUCKETS);
    add_blocked("sched-*", "shop.Config.reload:80", 1, 200, 220);
    assert_spikes("SPIKE at 7.0 s (14:03:27.0 UTC) for 2.0 s: 5000.0 threads of virtual-*, usually 0.0\n"
                  "                 io        Stock.reserve:55\n"
                  "SPIKE at 20.0 s (14:03:40.0 UTC) for 2.0 s: 1.0 threads of web-*, usually 0.0\n"
                  "                 blocked   Stock.reserve:55 on Inventory\n"
                  "                           held by sched-* (outside the filter) in Config.reload:80\n");
}
END_TEST

START_TEST(a_full_summary_with_spikes_fits_the_screen)
{
    for (uint64_t i = 0; i < 20; i++) {
        char pool[] = {(char)('a' + i), 0};
        add_busy(pool, pool, 2, 0, BUCKETS);
    }
    for (int i = 0; i < 4; i++) /* as many as a terminal shows; a file has all */
        ck_assert(profile_comment(profile, PROFILE_NOTE "something", &err));
    add_busy("web-*", LOAD, 2, 0, BUCKETS);
    for (uint64_t from = 50; from < BUCKETS; from += 100)
        add_blocked("sched-*", "shop.Config.reload:80", 40, from, from + 20);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "SPIKE at 5.0 s");
    assert_contains(text, "other causes\n");
    int lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    ck_assert_int_le(lines, 30);
}
END_TEST

START_TEST(a_failed_allocation_fails_the_summary_instead_of_losing_spikes)
{
    fill_stall();
    bool out_of_memory = true;
    for (int n = 0; out_of_memory; n++) {
        fail_allocation_after(n);
        bool printed = print_summary(profile, &text);
        out_of_memory = allocation_failed();
        ck_assert(printed != out_of_memory);
        ck_assert(printed == (strstr(text, "SPIKE") != NULL));
    }
}
END_TEST

static Suite *spikes_suite(void)
{
    TCase *tests = tcase_create("spikes");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_stall_is_reported_with_its_time_call_site_and_owner);
    tcase_add_test(tests, the_three_largest_are_shown_and_each_once);
    tcase_add_test(tests, a_burst_over_many_causes_is_reported_for_the_pool);
    tcase_add_loop_test(tests, noise_neither_makes_nor_hides_a_spike, 0, 40);
    tcase_add_test(tests, start_up_growth_batches_and_blips_are_not_spikes);
    tcase_add_test(tests, weighted_samples_neither_make_nor_hide_a_spike);
    tcase_add_test(tests, a_full_summary_with_spikes_fits_the_screen);
    tcase_add_test(tests, a_failed_allocation_fails_the_summary_instead_of_losing_spikes);
    Suite *suite = suite_create("spikes");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(spikes_suite);
}
