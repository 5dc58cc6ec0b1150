/* A full profile and the writing of it must fit into the profile's limit, whatever it is full of. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "profile/memory_limit.h"
#include "profile/model.h"
#include "profile/shrink.h"
#include "profile/small_pools.h"
#include "profile/time/window.h"
#include "profile/wait/chain.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"
#include "tests/unit/support/requests.h"

enum { LIMIT_BYTES = 8 << 20, TICKS = 4000 };

static const struct shape {
    const char *name;
    uint32_t depth, methods, leaves, pools, threads; /* 0 threads means that threads are not kept apart */
    const char *pool_suffix;                         /* with a '*', small pools may be joined */
} shapes[] = {
    {"deep stacks", 200, 2, 2, 1, 0, ""},
    {"shallow stacks", 3, 50, 50, 1, 0, ""},
    {"many methods", 10, 1000000, 1000000, 1, 0, ""},
    {"many threads", 3, 1, 2, 1, 1000000, ""},
    {"many pools", 3, 1, 1, 1000000, 0, ""},
    {"many threads, each in a pool of its own", 3, 1, 1, 1000000, 1000000, ""},
    {"many call sites in many threads", 1, 1, 300, 300, 1000000, ""},
    {"many call sites in many pools", 1, 1, 300, 300, 0, ""},
    {"many pools that stay apart", 3, 1, 1, 1000000, 0, "x-*"},
    {"many pools that are joined", 3, 1, 1, 1000000, 0, "-*"},
    {"many threads in pools that are joined", 3, 1, 1, 1000000, 1000000, "-*"},
    {"many call sites", 1, 1, 1000000, 1, 0, ""},
};

static struct error err;

static void add_random_sample(struct profile *profile, const struct shape *shape, uint64_t seed)
{
    char name[64];
    uint32_t stack = STACK_ROOT;
    for (uint32_t i = 1; i <= shape->depth; i++) {
        uint32_t choices = i == shape->depth ? shape->leaves : shape->methods;
        snprintf(name, sizeof name, "shop.Orders.method%u", (unsigned)(random_at(seed, i) % choices));
        stack = push_function(profile, stack, name);
    }
    char pool[32];
    snprintf(pool, sizeof pool, "pool-%u%s", (unsigned)(random_at(seed, 1000) % shape->pools),
             shape->pool_suffix);
    struct profile_labels labels = {.pool = pool, .state = STATE_WAITING};
    if (shape->threads) {
        snprintf(name, sizeof name, "worker-%u", (unsigned)(random_at(seed, 1001) % shape->threads));
        labels.thread = name;
    }
    profile_add_during(profile, &labels, stack, 1, (struct tick_range){random_at(seed, 1002) % TICKS, 1});
}

static struct profile *full_profile(const struct shape *shape)
{
    struct profile *profile = new_profile(LIMIT_BYTES);
    profile_reserve_for_writing(profile, false);
    profile_begin_timeline(profile, 100);
    for (uint64_t seed = 1; profile_totals(profile).overflow_ticks < 100; seed++)
        add_random_sample(profile, shape, random_at(seed, 0));
    profile_set_times(profile, &(struct profile_times){TICK_NS, 0, (int64_t)TICKS * TICK_NS});
    return profile;
}

/* What a dump with `last` writes. It lacks only the first bucket, which is the worst case. */
static struct profile *window_of(const struct profile *profile)
{
    struct profile *window = profile_view(profile, &err);
    ck_assert(profile_keep_last(window, TICKS - profile->timeline.bucket_ticks, &err));
    ck_assert_int_lt(profile_times(window).duration_ns, profile_times(profile).duration_ns);
    return window;
}

/* A compact file stays in memory, and so counts too. */
static size_t bytes_to_write(const struct profile *profile, enum format format, bool is_compact)
{
    int file = open(is_compact ? "compact" : "/dev/null", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    count_allocated_bytes();
    struct profile *window = window_of(profile);
    struct pool_joins *joins = is_compact || format == FORMAT_PPROF ? NULL : pool_joins_find(window, &err);
    profile_use_joins(window, joins);
    ck_assert(is_compact ? profile_write_compact_fd(file, window)
                         : profile_write_fd(file, window, format, NULL));
    size_t bytes = peak_allocated_bytes() + (size_t)lseek(file, 0, SEEK_END);
    pool_joins_free(joins);
    profile_free(window);
    close(file);
    return bytes;
}

static void expect_writers_within_reserve(struct profile *profile, const char *name)
{
    profile_set_top(profile, MAX_TOP_IN_JVM);
    size_t left_bytes =
        profile_totals(profile).bytes + PROFILE_WRITE_BUFFER_BYTES - profile_allocated_bytes(profile);
    for (int writer = 0; writer <= FORMAT_COUNT; writer++) { /* the last is the compact form */
        size_t bytes = bytes_to_write(profile, (enum format)writer, writer == FORMAT_COUNT);
        ck_assert_msg(bytes <= left_bytes, "%s: writer %d takes %zu bytes, and %zu are left", name, writer,
                      bytes, left_bytes);
    }
}

START_TEST(every_writer_stays_within_the_reserve)
{
    struct profile *profile = full_profile(&shapes[_i]);
    ck_assert_uint_gt(profile->timeline.buckets, 1);
    expect_writers_within_reserve(profile, shapes[_i].name);
    profile_free(profile);
}
END_TEST

/* The profile stores the pool's name once, and has little reserve. A summary repeats it in each row. */
START_TEST(so_does_a_summary_with_the_most_rows_and_long_names)
{
    struct profile *profile = new_profile(LIMIT_BYTES);
    profile_reserve_for_writing(profile, false);
    profile_begin_timeline(profile, 100);
    char *pool = repeated("select * ", 800, "");
    for (int i = 0; i < MAX_TOP_IN_JVM; i++) {
        char name[32];
        snprintf(name, sizeof name, "shop.Orders.method%d", i);
        struct profile_labels labels = {.pool = i == 0 ? "other" : pool, .state = STATE_RUNNING};
        profile_add_during(profile, &labels, push_function(profile, STACK_ROOT, name), TICKS,
                           (struct tick_range){0, TICKS});
    }
    profile_set_times(profile, &(struct profile_times){TICK_NS, 0, (int64_t)TICKS * TICK_NS});
    expect_writers_within_reserve(profile, "long names");
    free(pool);
    profile_free(profile);
}
END_TEST

/* Each chain is below each of many causes, and has a call site of its own at each hop. */
START_TEST(so_do_chains)
{
    struct profile *profile = new_profile(LIMIT_BYTES);
    profile_reserve_for_writing(profile, false);
    profile_begin_timeline(profile, 100);
    char name[48];
    for (int i = 0; i < 50; i++) {
        struct chain chain = {.count = MAX_HOPS};
        for (int hop = 0; hop < MAX_HOPS; hop++) {
            snprintf(name, sizeof name, "shop.Hop%d.run%d", hop, i);
            chain.hops[hop] = (struct hop){.kind = HOP_TASK, .target = {.type = "Task", .owner_pool = "b"}};
            chain.hops[hop].target.owner_stack = push_function(profile, STACK_ROOT, name);
        }
        struct profile_labels labels = {
            .pool = "a", .state = STATE_WAITING, .chain = chain_add(profile, &chain)};
        for (int cause = 0; cause < MAX_TOP_IN_JVM; cause++) {
            snprintf(name, sizeof name, "shop.Orders.method%d", cause);
            profile_add_during(profile, &labels, push_function(profile, STACK_ROOT, name), TICKS,
                               (struct tick_range){0, TICKS});
        }
    }
    profile_set_times(profile, &(struct profile_times){TICK_NS, 0, (int64_t)TICKS * TICK_NS});
    expect_writers_within_reserve(profile, "chains");
    profile_free(profile);
}
END_TEST

/* Short texts make the most requests for their bytes. Case 0 has one endpoint, 1 many, and 2 many pools. */
START_TEST(so_do_requests)
{
    struct profile *profile = new_request_profile((size_t)LIMIT_BYTES * 4);
    profile_reserve_for_writing(profile, false);
    for (uint32_t i = 0; i < 40000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", i % 500);
        make_request(profile, (struct made_request){
                                  .pool = _i == 2 ? name : NULL,
                                  .endpoint = _i == 1 ? name : NULL,
                                  .thread = "t",
                                  .first_tick = 1900,
                                  .steps = {{"a.B.c", i % 97 == 0 ? 90 : 1 + i % 23, .is_one_wait = true}}});
    }
    profile_set_times(profile, &(struct profile_times){TICK_NS, 0, (int64_t)TICKS * TICK_NS});
    expect_writers_within_reserve(profile, "requests");
    profile_free(profile);
}
END_TEST

static uint64_t ticks_in_function(const struct profile *profile, const char *function)
{
    uint64_t ticks = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);)
        if (strcmp(function_at(profile, sample.stack), function) == 0)
            ticks += sample.ticks;
    return ticks;
}

/* The heavy stacks come last, after many light ones. */
START_TEST(shrinking_stays_within_the_new_limit_and_keeps_the_heavy_stacks)
{
    struct profile *profile = full_profile(&shapes[_i]);
    profile_set_limit(profile, (size_t)LIMIT_BYTES * 3); /* owners may take only half of the limit */
    struct profile_labels labels = {.pool = "late", .lock = {.type = "Lock", .owner_pool = "late"}};
    profile_add_during(profile, &(struct profile_labels){.pool = "late"}, push_frames(profile, "main heavy"),
                       TICKS, (struct tick_range){0, TICKS});
    labels.lock.owner_stack = push_frames(profile, "main holder");
    profile_add_during(profile, &labels, push_frames(profile, "main waiter"), TICKS,
                       (struct tick_range){0, TICKS});
    struct profile_totals before = profile_totals(profile);
    size_t limit_bytes = before.bytes; /* an eighth lower than the full profile needs */
    size_t held_bytes = profile_allocated_bytes(profile);

    count_allocated_bytes();
    ck_assert(profile_shrink(&profile, limit_bytes, false));
    ck_assert_uint_le(held_bytes + peak_allocated_bytes(), limit_bytes);
    ck_assert_uint_le(profile_totals(profile).bytes, limit_bytes - limit_bytes / 4);
    ck_assert_uint_eq(profile_totals(profile).ticks, before.ticks);
    ck_assert_uint_gt(profile_totals(profile).samples, before.samples / 2);
    /* As in any full profile, endless names of threads or pools take the room of the timeline. */
    if (shapes[_i].threads == 0 && shapes[_i].pools < 1000)
        ck_assert_uint_eq(ticks_during(profile, NULL, (struct tick_range){0, UINT64_MAX}), before.ticks);
    ck_assert_uint_eq(ticks_in_function(profile, "heavy"), TICKS);
    struct sample sample;
    int owners = 0;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);)
        if (sample.labels.lock.owner_pool)
            owners += strcmp(function_at(profile, sample.labels.lock.owner_stack), "holder") == 0;
    ck_assert_int_eq(owners, 1);
    profile_free(profile);
}
END_TEST

static Suite *write_memory_suite(void)
{
    TCase *tests = tcase_create("write_memory");
    tcase_set_timeout(tests, 60);
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    /* No cases run under TSan, which is slow and has nothing to find in one thread. */
    tcase_add_loop_test(tests, every_writer_stays_within_the_reserve, 0,
                        SWEEP_STRIDE > 1 ? 0 : COUNT_OF(shapes));
    tcase_add_loop_test(tests, shrinking_stays_within_the_new_limit_and_keeps_the_heavy_stacks, 0,
                        SWEEP_STRIDE > 1 ? 0 : COUNT_OF(shapes));
    tcase_add_test(tests, so_does_a_summary_with_the_most_rows_and_long_names);
    tcase_add_test(tests, so_do_chains);
    tcase_add_loop_test(tests, so_do_requests, 0, 3);
    Suite *suite = suite_create("write_memory");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(write_memory_suite);
}
