/* The pools of a file that is read: names that earlier releases stored, many small pools, and --group. */
#include <stdio.h>
#include <stdlib.h>

#include "input/pools/regroup.h"
#include "input/read.h"
#include "profile/model.h"
#include "profile/small_pools.h"
#include "tests/unit/support/recordings.h"

enum { TICKS = 100 };

static struct error err;

static struct profile *new_recording(void)
{
    struct profile *profile = new_profile(1 << 24);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, TICKS * TICK_NS});
    profile_begin_timeline(profile, 10);
    return profile;
}

static void add_threads(struct profile *profile, struct profile_labels labels, uint64_t threads)
{
    uint32_t stack = push_frames(profile, labels.idle ? "take" : "work");
    profile_add_during(profile, &labels, stack, threads * TICKS, (struct tick_range){0, TICKS});
}

static void add_executors(struct profile *profile, int first, int count, bool idle, uint64_t threads)
{
    for (int i = first; i < first + count; i++) {
        char pool[32];
        snprintf(pool, sizeof pool, "pool-%d-thread-*", i);
        add_threads(profile, (struct profile_labels){.pool = pool, .idle = idle, .state = STATE_WAITING},
                    threads);
    }
}

static struct profile *save_and_load(struct profile *profile)
{
    save(profile, "a.pb.gz");
    profile_free(profile);
    return load("a.pb.gz");
}

static uint64_t ticks_of_pool(const struct profile *profile, const char *pool)
{
    return ticks_during(profile, pool, (struct tick_range){0, TICKS});
}

START_TEST(stored_names_get_the_current_rule_everywhere)
{
    struct profile *profile = new_recording();
    const char *const pools[] = {"qtp1450495309-*", "qtp7654321-*"};
    for (int i = 0; i < COUNT_OF(pools); i++) {
        struct profile_labels labels = {.pool = "GET /cart",
                                        .home = pools[i],
                                        .state = STATE_BLOCKED,
                                        .lock = {.type = "Cart", .owner_pool = pools[i]}};
        add_threads(profile, labels, 1);
        profile_add_cpu(profile, pools[i], 30, 4);
        profile_add_filtered_out(profile, pools[i], true, 5);
    }
    ck_assert(profile_comment(profile, "jvm: 17", &err));
    profile = save_and_load(profile);

    struct sample sample;
    size_t cursor = 0;
    ck_assert(profile_next_sample(profile, &cursor, &sample));
    ck_assert_str_eq(sample.labels.home, "qtp*-*");
    ck_assert_str_eq(sample.labels.lock.owner_pool, "qtp*-*");
    ck_assert_uint_eq(sample.ticks, 2UL * TICKS);
    ck_assert(!profile_next_sample(profile, &cursor, &sample));
    struct pool_facts facts = profile_facts_of_pool(profile, "qtp*-*");
    ck_assert_int_eq(facts.ran_ns, 60);
    ck_assert_int_eq(facts.queued_ns, 8);
    ck_assert_uint_eq(facts.filtered_out_ticks, 10);
    ck_assert_uint_eq(ticks_during(profile, NULL, (struct tick_range){50, 10}), 20);
    ck_assert_str_eq(profile->comments[0].text, "jvm: 17");
    profile_free(profile);
}
END_TEST

START_TEST(a_capture_of_group_is_kept)
{
    struct profile *profile = new_recording();
    add_threads(profile, (struct profile_labels){.pool = "tenant-1234567"}, 1);
    profile = save_and_load(profile);
    assert_collapsed(profile, "[tenant-1234567];work 100\n");
    profile_free(profile);
}
END_TEST

START_TEST(nine_small_pools_stay_apart)
{
    struct profile *profile = new_recording();
    add_executors(profile, 1, 9, false, 1);
    profile = save_and_load(profile);
    ck_assert_uint_eq(ticks_of_pool(profile, "pool-9-thread-*"), TICKS);
    profile_free(profile);
}
END_TEST

static const struct {
    const char *prefix, *suffix; /* around the number */
    int pools;
    uint64_t threads_of_last;
    const char *joined; /* NULL if the pools stay apart */
} families[] = {
    {"SplitRunner-", "-*", 3, 1, "SplitRunner-*-*"},
    {"OOB-", ",shop,vm-*", 4, 1, "OOB-*,shop,vm-*"},
    {"SplitRunner-", "-*", 2, 1, NULL},
    {"nioEventLoopGroup-", "-*", 4, 8, NULL},
    {"http-nio-808", "-ClientPoller-*", 3, 1, NULL},
    {"ListenerContainer#", "-0-C-*", 3, 1, NULL},
    {"ForkJoinPool-", "-worker-*", 3, 1, NULL},
};

START_TEST(three_pools_are_joined_if_the_number_may_be_the_threads)
{
    struct profile *profile = new_recording();
    char pool[64];
    for (int i = 1; i <= families[_i].pools; i++) {
        snprintf(pool, sizeof pool, "%s%d%s", families[_i].prefix, i, families[_i].suffix);
        add_threads(profile, (struct profile_labels){.pool = pool, .idle = i > 1},
                    i == families[_i].pools ? families[_i].threads_of_last : 1);
    }
    profile = save_and_load(profile);
    snprintf(pool, sizeof pool, "%s2%s", families[_i].prefix, families[_i].suffix);
    if (families[_i].joined)
        ck_assert_uint_eq(ticks_of_pool(profile, families[_i].joined), (uint64_t)families[_i].pools * TICKS);
    else
        ck_assert_uint_eq(ticks_of_pool(profile, pool), TICKS);
    profile_free(profile);
}
END_TEST

START_TEST(group_can_keep_small_pools_apart)
{
    struct profile *profile = new_recording();
    add_executors(profile, 1, 10, false, 1);
    save(profile, "a.pb.gz");
    profile_free(profile);
    profile = profile_read_with_small_pools("a.pb.gz", TICK_NS, &err);
    struct pool_namer *namer = pool_namer_new("^(pool-\\d+)", &err);
    ck_assert(pools_regroup(&profile, namer, &err));
    ck_assert(pools_join_small(&profile, &err));
    ck_assert_uint_eq(ticks_of_pool(profile, "pool-7"), TICKS);
    pool_namer_free(namer);
    profile_free(profile);
}
END_TEST

START_TEST(the_agent_joins_pools_without_changing_the_profile)
{
    struct profile *profile = new_recording();
    add_executors(profile, 1, 10, false, 1);
    profile_add_cpu(profile, "pool-1-thread-*", 30, 4);
    profile_add_cpu(profile, "pool-2-thread-*", 30, 4);
    struct pool_joins *joins = pool_joins_find(profile, &err);
    profile_use_joins(profile, joins);
    assert_collapsed(profile, "[pool-*-thread-*];work 1000\n");
    ck_assert_int_eq(profile_facts_of_pool(profile, "pool-*-thread-*").ran_ns, 60);
    profile_use_joins(profile, NULL);
    pool_joins_free(joins);
    ck_assert_uint_eq(ticks_of_pool(profile, "pool-9-thread-*"), TICKS);
    profile_free(profile);
}
END_TEST

START_TEST(many_small_pools_are_joined_but_not_a_busy_or_a_large_one)
{
    struct profile *profile = new_recording();
    add_executors(profile, 1, 10, true, 1);
    add_executors(profile, 11, 1, false, 1);
    add_executors(profile, 12, 10, true, 2);
    profile = save_and_load(profile);
    ck_assert_uint_eq(ticks_of_pool(profile, "pool-*-thread-*"), 10UL * TICKS);
    ck_assert_uint_eq(ticks_of_pool(profile, "pool-11-thread-*"), TICKS);
    ck_assert_uint_eq(ticks_of_pool(profile, "pool-12-thread-*"), 2UL * TICKS);
    profile_free(profile);
}
END_TEST

static const struct {
    const char *group;
    const char *collapsed;
} groups[] = {
    {"^(http)-", "[db-*];work 100\n[http];work 200\n"},
    {"^(\\w+)-\\d+-exec-\\d+$", "[db-*];work 100\n[http];work 200\n"},
    {"^(\\w+)-\\*$", "[db];work 100\n[http-8080-exec-*];work 100\n[http-8443-exec-*];work 100\n"},
    {"(exec-\\d+)", "[db-*];work 100\n[exec-*];work 200\n"},
};

static struct profile *three_pools(void)
{
    struct profile *profile = new_recording();
    const char *const pools[] = {"http-8080-exec-*", "http-8443-exec-*", "db-*"};
    for (int i = 0; i < COUNT_OF(pools); i++)
        add_threads(profile, (struct profile_labels){.pool = pools[i]}, 1);
    return profile;
}

START_TEST(group_matches_the_names_of_pools)
{
    struct profile *profile = three_pools();
    struct pool_namer *namer = pool_namer_new(groups[_i].group, &err);
    ck_assert(pools_regroup(&profile, namer, &err));
    assert_collapsed(profile, groups[_i].collapsed);
    pool_namer_free(namer);
    profile_free(profile);
}
END_TEST

START_TEST(group_splits_a_pool_by_the_names_of_its_threads)
{
    struct profile *profile = new_recording();
    add_threads(profile, (struct profile_labels){.pool = "db-*", .thread = "db-1"}, 1);
    add_threads(profile, (struct profile_labels){.pool = "db-*", .thread = "db-2"}, 1);
    struct pool_namer *namer = pool_namer_new("^(db-1)", &err);
    ck_assert(pools_regroup(&profile, namer, &err));
    ck_assert_uint_eq(ticks_of_pool(profile, "db-1"), TICKS);
    ck_assert_uint_eq(ticks_of_pool(profile, "db-*"), TICKS);
    pool_namer_free(namer);
    profile_free(profile);
}
END_TEST

static Suite *regroup_suite(void)
{
    TCase *tests = tcase_create("regroup");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, stored_names_get_the_current_rule_everywhere);
    tcase_add_test(tests, a_capture_of_group_is_kept);
    tcase_add_test(tests, nine_small_pools_stay_apart);
    tcase_add_loop_test(tests, three_pools_are_joined_if_the_number_may_be_the_threads, 0,
                        COUNT_OF(families));
    tcase_add_test(tests, group_can_keep_small_pools_apart);
    tcase_add_test(tests, the_agent_joins_pools_without_changing_the_profile);
    tcase_add_test(tests, many_small_pools_are_joined_but_not_a_busy_or_a_large_one);
    tcase_add_loop_test(tests, group_matches_the_names_of_pools, 0, COUNT_OF(groups));
    tcase_add_test(tests, group_splits_a_pool_by_the_names_of_its_threads);
    Suite *suite = suite_create("regroup");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(regroup_suite);
}
