/* Chains of waits in a profile: their text, their JSON, and what they must survive. */
#include <stdlib.h>

#include "base/clock.h"
#include "input/pools/rename.h"
#include "input/read.h"
#include "profile/model.h"
#include "profile/shrink.h"
#include "profile/wait/chain.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/recordings.h"

#define JUC "java.util.concurrent."
#define RUN "java.lang.Thread.run "
#define GET RUN "shop.Checkout.price:31 " JUC "FutureTask.get"
#define BELOW "                           "

enum { THREAD = 800 }; /* the ticks of one thread, in 8 s at 10 ms */

static struct profile *profile;
static char *text;
static struct error err;

static void begin(void)
{
    enter_scratch_directory();
    profile = new_profile(64 << 20);
    profile_set_times(profile, &(struct profile_times){10 * NS_PER_MS, 0, 8 * NS_PER_S});
    profile_begin_timeline(profile, 10);
}

static void end(void)
{
    profile_free(profile);
    free(text);
    text = NULL;
    leave_scratch_directory();
}

static struct hop hop_to(enum hop_kind kind, const char *pool, const char *frames)
{
    return (struct hop){.kind = kind,
                        .target = {.type = "shop.Inventory",
                                   .owner_pool = pool,
                                   .owner_state = frames ? STATE_WAITING : STATE_UNKNOWN,
                                   .owner_stack = frames ? push_frames(profile, frames) : STACK_ROOT}};
}

static void add_waiters(uint64_t threads, const struct chain *chain)
{
    struct profile_labels labels = {
        .pool = "http-*", .state = STATE_WAITING, .chain = chain_add(profile, chain)};
    profile_add_during(profile, &labels, push_frames(profile, GET), threads * THREAD,
                       (struct tick_range){0, THREAD});
}

/* Eight threads wait for pricing, which waits for one of four connections. Three are held by sched. */
static void add_example(void)
{
    struct hop pricing = hop_to(HOP_TASK, "pricing-*",
                                RUN "shop.Prices.load:77 com.zaxxer.hikari.pool.HikariPool.getConnection");
    pricing.target.owner_outside = true;
    struct hop export = hop_to(HOP_CONNECTION, "sched-*", RUN "shop.Export.run:20");
    export.total = 4;
    export.target.owner_state = STATE_IO;
    export.target.owner_peer = "10.0.0.7:5432";
    struct hop audit = hop_to(HOP_CONNECTION, "audit-*", RUN "shop.Audit.log:5");
    audit.total = 4;
    audit.is_inferred = true;
    struct hop last = hop_to(HOP_LOCK, "cron-*", RUN "shop.Config.reload:80");
    last.end = CHAIN_END_CYCLE;
    add_waiters(6, &(struct chain){2, {pricing, export}});
    add_waiters(2, &(struct chain){3, {pricing, audit, last}});
}

static void assert_example(void)
{
    ck_assert(print_summary(profile, &text));
    assert_contains(text, " SHARE   DIRECT  INDIRECT  ROOT CAUSE  (and the threads that it holds up)\n"
                          " 75.0%      0.0       6.0  sched-* in Export.run:20 on 10.0.0.7:5432\n"
                          " 25.0%      0.0       2.0  probably cron-* in Config.reload:80 (in a cycle)\n\n");
    assert_contains(
        text, "Checkout.price:31 > FutureTask.get\n" BELOW
              "waits for pricing-* (outside the filter) in Prices.load:77 > HikariPool.getConnection\n" BELOW
              "  which waits for sched-*: 3 of 4 connections, in Export.run:20 on 10.0.0.7:5432\n" BELOW
              "  which probably waits for audit-*: 1 of 4 connections, in Audit.log:5\n" BELOW
              "    25% which waits for Inventory, held by cron-* in Config.reload:80 (in a cycle)\n");
}

static void replace_profile(struct profile *other)
{
    ck_assert_ptr_nonnull(other);
    profile_free(profile);
    profile = other;
}

START_TEST(a_chain_reads_the_same_after_a_file_a_copy_a_merge_and_shrinking)
{
    push_frames(profile, "unused frames make the ids differ");
    chain_add(profile, &(struct chain){1, {hop_to(HOP_TASK, "unused", "a b")}});
    add_example();
    assert_example();
    ck_assert(profile_shrink(&profile, 1 << 20, false));
    assert_example();
    replace_profile(profile_copy(profile, &err));
    assert_example();
    chain_add(profile, &(struct chain){1, {hop_to(HOP_TASK, "unused", "a b")}});
    save(profile, "a.pb.gz");
    replace_profile(load("a.pb.gz"));
    assert_example();
    ck_assert_uint_eq(profile->hops.count, 4);
}
END_TEST

START_TEST(json_has_the_chain_and_scripts_see_no_lock)
{
    add_example();
    save(profile, "a.json");
    save(profile, "a.pb.gz");
    text = output_of("jq -c '(.causes[0] | .lock, .owners, (.waits_for[0] | .kind, .pool, (.waits_for[] | "
                     "[.kind, .held, .held_of, .cause_percent, .inferred, .waits_for[0].in_cycle]))), "
                     "(.root_causes[] | [.pool, .direct_threads, .indirect_threads])' a.json | tr '\\n' ' '; "
                     "go tool pprof -raw a.pb.gz | grep lock_ || true");
    ck_assert_str_eq(text, "null [] \"task\" \"pricing-*\" [\"connection\",3,4,75,false,null] "
                           "[\"connection\",1,4,25,true,true] [\"sched-*\",0,6] [\"cron-*\",0,2] ");
}
END_TEST

START_TEST(a_root_cause_counts_its_direct_and_indirect_waiters)
{
    struct hop queue = hop_to(HOP_QUEUED, "pricing-*", NULL);
    add_waiters(1, &(struct chain){1, {queue}});
    add_waiters(3, &(struct chain){2, {hop_to(HOP_THREAD, "cart-*", RUN "shop.Cart.sum:9"), queue}});
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "      1.0       3.0  the queue of pricing-*\n\n");
    assert_contains(text, BELOW "75% waits for cart-* in Cart.sum:9\n" BELOW
                                "75% which waits for a task queued in pricing-*\n" BELOW
                                "25% waits for a task queued in pricing-*\n");
}
END_TEST

START_TEST(large_pools_at_one_place_stay_apart_and_small_ones_share_a_line)
{
    add_waiters(500, &(struct chain){1, {hop_to(HOP_TASK, "a-*", RUN "shop.Db.query:9")}});
    add_waiters(300, &(struct chain){1, {hop_to(HOP_TASK, "b-*", RUN "shop.Db.query:9")}});
    for (int i = 0; i < 200; i++) {
        char pool[] = {(char)('a' + i / 20), (char)('a' + i % 20), 0};
        add_waiters(1, &(struct chain){1, {hop_to(HOP_TASK, pool, RUN "shop.Db.query:9")}});
    }
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "50% waits for a-* in Db.query:9\n" BELOW "30% waits for b-* in Db.query:9\n" BELOW
                          "20% waits for ");
    assert_contains(text, " and others in Db.query:9\n");
    ck_assert_ptr_null(strstr(text, "ROOT CAUSE"));
    profile_set_top(profile, 5);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, " 30.0%    300.0       0.0  b-* in Db.query:9\n");
}
END_TEST

START_TEST(owners_of_unrelated_locks_in_one_helper_are_separate_root_causes)
{
    add_example();
    const char *const pools[] = {"a-*", "b-*"};
    for (uint64_t i = 0; i < 2; i++) {
        struct profile_labels labels = {.pool = "web-*", .state = STATE_BLOCKED};
        labels.lock = hop_to(HOP_LOCK, pools[i], RUN "shop.Db.query:9").target;
        profile_add(profile, &labels, push_frames(profile, RUN "shop.Stock.reserve:5"), (20 + i) * THREAD);
    }
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "20.0       0.0  a-* in Db.query:9\n");
    assert_contains(text, "21.0       0.0  b-* in Db.query:9\n");
}
END_TEST

static char *name_in_capitals(const void *context, const char *thread, const char *pool)
{
    (void)context, (void)thread;
    return strdup(strcmp(pool, "sched-*") == 0 ? "SCHED" : pool);
}

START_TEST(a_pool_is_renamed_in_chains_too)
{
    add_example();
    ck_assert(pools_rename(&profile, &(struct pool_renamer){.new_name = name_in_capitals}, &err));
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "which waits for SCHED: 3 of 4 connections");
}
END_TEST

START_TEST(endless_chains_stay_within_the_limit_and_displace_no_stack)
{
    enum { LIMIT_BYTES = 1 << 18, CHAINS = 10000 };
    replace_profile(new_profile(LIMIT_BYTES));
    struct chain chain = {2, {hop_to(HOP_TASK, "a", "a"), hop_to(HOP_CONNECTION, "b", "b")}};
    for (uint32_t i = 1; i <= CHAINS; i++) {
        chain.hops[1].total = i;
        add_waiters(1, &chain);
    }
    struct profile_totals totals = profile_totals(profile);
    ck_assert_uint_le(totals.bytes, LIMIT_BYTES);
    ck_assert_uint_eq(totals.ticks, (uint64_t)CHAINS * THREAD);
    ck_assert_uint_eq(totals.overflow_ticks, 0);
    ck_assert_uint_lt(profile->hops.count, CHAINS);
}
END_TEST

START_TEST(a_file_with_an_impossible_hop_is_refused)
{
    add_example();
    struct hop_ids *hop = chain_last_hop(profile, 1);
    uint32_t *const fields[] = {&hop->kind, &hop->end, &hop->texts[HOP_POOL]};
    const uint32_t values[] = {HOP_KINDS, CHAIN_ENDS, 0};
    *fields[_i] = values[_i];
    save(profile, "a.pb.gz");
    ck_assert_ptr_null(profile_read("a.pb.gz", 10 * NS_PER_MS, &err));
    assert_contains(err.message, "a chain of waits is corrupt");
}
END_TEST

static Suite *chains_suite(void)
{
    TCase *tests = tcase_create("chains");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_chain_reads_the_same_after_a_file_a_copy_a_merge_and_shrinking);
    tcase_add_test(tests, json_has_the_chain_and_scripts_see_no_lock);
    tcase_add_test(tests, a_root_cause_counts_its_direct_and_indirect_waiters);
    tcase_add_test(tests, large_pools_at_one_place_stay_apart_and_small_ones_share_a_line);
    tcase_add_test(tests, owners_of_unrelated_locks_in_one_helper_are_separate_root_causes);
    tcase_add_test(tests, a_pool_is_renamed_in_chains_too);
    tcase_add_test(tests, endless_chains_stay_within_the_limit_and_displace_no_stack);
    tcase_add_loop_test(tests, a_file_with_an_impossible_hop_is_refused, 0, 3);
    Suite *suite = suite_create("chains");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(chains_suite);
}
