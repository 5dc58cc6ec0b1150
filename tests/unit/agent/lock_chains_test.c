/* Following owners for several hops, on the fake JVM. Thread N is at place N, and owns lock N. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/agent/fakes/fixture.h"

enum { WAITER = 1000, OTHER_WAITER = 1001 };

static void add_owner(int thread, const char *prefix)
{
    char name[16];
    snprintf(name, sizeof name, "%s%d", prefix, thread);
    thread_set_name(fixture.owners, (uintptr_t)thread, 0, name);
    fake_move(thread, thread);
    fake_threads[thread].activity = JVM_IN_NATIVE;
    fake_locks[thread].owner = thread;
}

static void wait_for(int thread, int lock)
{
    fake_threads[thread].activity = JVM_MONITOR_ENTER;
    fake_threads[thread].lock = lock;
}

static void add_waiter(int thread, const char *name, int lock)
{
    fake_move(thread, 50);
    wait_for(thread, lock);
    fixture_name(thread, name, 0);
}

/* The waiter waits for thread 1, that one for thread 2, and so on. */
static void add_chain(int hops)
{
    add_waiter(WAITER, "w", 1);
    for (int thread = 1; thread <= hops; thread++) {
        add_owner(thread, "o");
        if (thread < hops)
            wait_for(thread, thread + 1);
    }
}

#define FIRST "w blocked on L1 held by o1 outside blocked in m1"

START_TEST(an_unmoved_waiter_follows_the_end_of_its_chain)
{
    add_chain(3);
    fixture_passes(3);
    fake_move(3, 9);
    fixture_passes(2);
    fake_locks[3].owner = 0;
    fixture_passes(1);
    ck_assert_str_eq(fixture_summary(),
                     FIRST " > o2 m2 > o3 m3: 3, " FIRST " > o2 m2 > o3 m9: 2, " FIRST " > o2 m2: 1");
}
END_TEST

START_TEST(an_owner_never_gets_the_name_of_a_later_thread_at_its_address)
{
    add_waiter(WAITER, "w", 1);
    add_owner(1, "o");
    thread_set_end(fixture.owners, 1);
    thread_set_name(fixture.owners, 1, INT32_MAX, "later");
    fixture_passes(1);
    ck_assert_ptr_nonnull(strstr(fixture_summary(), "held by [unknown]"));
}
END_TEST

START_TEST(a_stack_never_gets_the_owner_of_the_next_wait)
{
    add_chain(1);
    fake_threads[WAITER].moves_on_lock_read = 51;
    fixture_passes(3);
    ck_assert_str_eq(fixture_summary(), "w blocked: 1, w blocked on L1 held by o1 outside io in m1: 2");
}
END_TEST

START_TEST(an_owner_in_another_wait_does_not_keep_the_rest_of_its_chain)
{
    add_chain(2);
    fixture_passes(2);
    fake_move(1, 9);
    wait_for(1, 3);
    fake_locks[3].hidden = true;
    fixture_passes(1);
    ck_assert_str_eq(fixture_summary(),
                     FIRST " > o2 m2: 2, w blocked on L1 held by o1 outside blocked in m9: 1");
}
END_TEST

START_TEST(a_cycle_ends_each_chain_that_enters_it)
{
    add_chain(2);
    wait_for(2, 1);
    add_waiter(OTHER_WAITER, "x", 2);
    fixture_passes(3);
    ck_assert_ptr_nonnull(strstr(fixture_summary(), FIRST " > o2 m2 cycle: 3"));
    ck_assert_ptr_nonnull(strstr(fixture_summary(), "held by o2 outside blocked in m2 > o1 m1 cycle: 3"));
}
END_TEST

START_TEST(an_owner_that_has_just_got_its_next_lock_is_no_cycle)
{
    add_chain(2);
    fake_locks[2].owner = 1;
    fixture_passes(2);
    ck_assert_str_eq(fixture_summary(), FIRST ": 2");
}
END_TEST

START_TEST(a_chain_is_cut_only_beyond_the_limit)
{
    add_chain(MAX_HOPS + _i);
    fixture_passes(2);
    const char *last = strrchr(fixture_summary(), '>');
    ck_assert_str_eq(last, _i ? "> o8 m8 limit: 2" : "> o8 m8: 2");
}
END_TEST

START_TEST(a_running_end_is_signalled_only_inside_the_filter)
{
    add_chain(2);
    add_owner(2, _i ? "in" : "o");
    fake_threads[2].in_java = true;
    fixture_passes(3);
    ck_assert_str_eq(fixture_summary(), _i ? FIRST " > in2 m2: 3" : FIRST " > o2: 3");
}
END_TEST

START_TEST(a_chain_keeps_its_end_while_the_collector_hides_that)
{
    add_chain(3);
    fixture_passes(1);
    fake_locks[2].hidden = true;
    fixture_passes(2);
    fake_locks[2].hidden = false;
    fake_locks[2].hides_owner = true;
    fixture_passes(2);
    ck_assert_str_eq(fixture_summary(), FIRST " > o2 m2 > o3 m3: 5");
}
END_TEST

static double ticks_after(const char *part)
{
    const char *found = strstr(fixture_summary(), part);
    return found ? strtod(found + strlen(part), NULL) : 0;
}

/* Following one chain costs about eight times a pass's budget. Its end is at place 2 for the first quarter of
 * each period, and at place 9 for the rest. */
START_TEST(past_the_budget_chains_are_whole_and_have_their_shares)
{
    enum { PERIODS = 5000, PERIOD = 8 };
    add_chain(2);
    fake_owner_lookup_ns = 2013000; /* real costs vary, and are no exact multiple of any period */
    for (int pass = 0; pass < PERIODS * PERIOD; pass++) {
        fake_move(2, pass % PERIOD < PERIOD / 4 ? 2 : 9);
        fixture_passes(1);
    }
    struct lock_owner_stats stats = {0};
    lock_owners_add_stats(fixture.lock_owners, &stats);
    ck_assert_double_eq_tol((double)stats.skipped / (double)stats.lookups, 7.0 / 8, 0.01);
    ck_assert_double_eq_tol(ticks_after("o2 m2: ") / (PERIODS * PERIOD), 0.25, 0.02);
    ck_assert_double_eq(ticks_after("o2 m2: ") + ticks_after("o2 m9: "), PERIODS * PERIOD);
}
END_TEST

/* At each tick, one thread waits. For 40 ticks, two threads take turns to wait for quick tasks, of one tick
 * each, that lead to thread 3. For the next 40, one waits for a slow task that leads to thread 4. */
START_TEST(past_the_budget_quick_tasks_keep_their_share)
{
    enum { ROUNDS = 500, TICKS = 40, QUICK = 1, SLOW = 2, OTHER_QUICK = 5 };
    for (int thread = 1; thread <= 5; thread++)
        add_owner(thread, "o");
    wait_for(QUICK, 3);
    wait_for(SLOW, 4);
    fake_locks[QUICK].is_task = fake_locks[SLOW].is_task = fake_locks[OTHER_QUICK].is_task = true;
    fake_locks[OTHER_QUICK].owner = QUICK;
    add_waiter(WAITER, "w", 0);
    add_waiter(OTHER_WAITER, "w", 0);
    fake_owner_lookup_ns = 2013000;
    for (int round = 0; round < ROUNDS; round++) {
        for (int tick = 0; tick < TICKS; tick++) {
            fake_threads[WAITER].lock = tick % 2 ? QUICK : 0;
            fake_threads[OTHER_WAITER].lock = tick % 2 ? 0 : OTHER_QUICK;
            fixture_passes(1);
        }
        fake_threads[WAITER].lock = SLOW;
        fixture_passes(TICKS);
    }
    double quick = ticks_after("o3 m3: ");
    double slow = ticks_after("o4 m4: ");
    ck_assert_double_eq(quick + slow, 2 * ROUNDS * TICKS);
    ck_assert_double_eq_tol(quick / (quick + slow), 0.5, 0.02);
}
END_TEST

START_TEST(past_the_budget_no_pool_gets_the_chain_of_another)
{
    add_chain(2);
    add_owner(3, "o");
    fake_locks[1].is_task = fake_locks[3].is_task = true;
    add_waiter(OTHER_WAITER, "x", 3); /* at the same place */
    fake_owner_lookup_ns = 2013000;
    fixture_passes(1000);
    ck_assert_double_eq(ticks_after("w blocked > o2 m2: "), 1000);
    ck_assert_double_eq(ticks_after("x blocked: "), 1000);
}
END_TEST

START_TEST(a_skipped_search_does_not_end_a_chain_in_its_middle)
{
    add_chain(2);
    fake_locks[1].is_task = fake_locks[3].is_task = true;
    fixture_passes(1);
    add_owner(3, "o");
    wait_for(3, 4);
    fake_locks[4].hides_owner = fake_locks[4].is_skipped = true;
    fake_threads[WAITER].lock = 3;
    fixture_passes(2);
    ck_assert_str_eq(fixture_summary(), "w blocked > o2 m2: 3");
}
END_TEST

/* The owner alternates between its own work and a task, whose search is skipped after the first time. */
START_TEST(a_skipped_search_does_not_favour_the_chains_that_need_none)
{
    add_chain(2);
    fake_locks[2].is_task = true;
    fixture_passes(1);
    fake_locks[2].hides_owner = fake_locks[2].is_skipped = true;
    for (int round = 0; round < 2; round++) {
        fake_threads[1].activity = JVM_IN_NATIVE;
        fixture_passes(2);
        wait_for(1, 2);
        fixture_passes(2);
    }
    ck_assert_double_eq(ticks_after("> o2 m2: "), 5);
}
END_TEST

static Suite *lock_chains_suite(void)
{
    Suite *suite = suite_create("lock-chains");
    TCase *tests = tcase_create("chains");
    tcase_add_checked_fixture(tests, fixture_open, fixture_close);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, an_unmoved_waiter_follows_the_end_of_its_chain);
    tcase_add_test(tests, an_owner_never_gets_the_name_of_a_later_thread_at_its_address);
    tcase_add_test(tests, a_stack_never_gets_the_owner_of_the_next_wait);
    tcase_add_test(tests, an_owner_in_another_wait_does_not_keep_the_rest_of_its_chain);
    tcase_add_test(tests, a_cycle_ends_each_chain_that_enters_it);
    tcase_add_test(tests, an_owner_that_has_just_got_its_next_lock_is_no_cycle);
    tcase_add_loop_test(tests, a_chain_is_cut_only_beyond_the_limit, 0, 2);
    tcase_add_loop_test(tests, a_running_end_is_signalled_only_inside_the_filter, 0, 2);
    tcase_add_test(tests, a_chain_keeps_its_end_while_the_collector_hides_that);
    tcase_add_test(tests, past_the_budget_chains_are_whole_and_have_their_shares);
    tcase_add_test(tests, past_the_budget_quick_tasks_keep_their_share);
    tcase_add_test(tests, past_the_budget_no_pool_gets_the_chain_of_another);
    tcase_add_test(tests, a_skipped_search_does_not_end_a_chain_in_its_middle);
    tcase_add_test(tests, a_skipped_search_does_not_favour_the_chains_that_need_none);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(lock_chains_suite);
}
