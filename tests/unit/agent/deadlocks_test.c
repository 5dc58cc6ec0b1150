/* A cycle counts as a deadlock only if all its waits are there at once, and if it lasts. */
#include "agent/hang/deadlocks.h"

#include "tests/unit/agent/fakes/fake_progress.h"
#include "tests/unit/agent/fakes/fixture.h"

#define LOOK_NS (250 * NS_PER_MS)

enum { BEHIND = 3 };

static struct wait_graph graph;
static struct deadlocks deadlocks;
static int64_t now_ns;

/* Each of the threads 1 and 2 wants the other's monitor, and thread 3 waits behind them. */
static void set_up(void)
{
    fixture_open();
    wait_graph_init(&graph, fixture.stacks);
    deadlocks = (struct deadlocks){.namer = {.texts = &fixture.texts, .threads = fixture.owners}};
    for (int thread = 1; thread <= BEHIND; thread++) {
        thread_set_name(fixture.owners, (uintptr_t)thread, 0, "in");
        fake_move(thread, thread);
        fake_threads[thread].activity = JVM_MONITOR_ENTER;
        fake_threads[thread].lock = thread == 1 ? 2 : 1;
        fake_locks[thread].owner = thread;
    }
}

static void tear_down(void)
{
    fake_running_thread = 0;
    deadlocks_clear(&deadlocks);
    wait_graph_clear(&graph);
    fixture_close();
}

static void count_threads(void *count, const struct hang *hang)
{
    *(uint32_t *)count += hang->threads;
}

/* Looks from the lock of thread 3, and returns how many threads are reported as deadlocked afterwards. */
static uint32_t threads_after_looks(int looks)
{
    for (int i = 0; i < looks; i++) {
        now_ns += LOOK_NS;
        wait_graph_reset(&graph, INT64_MAX);
        deadlocks_begin_look(&deadlocks, &graph, now_ns, (uint64_t)(now_ns / FIXTURE_INTERVAL_NS));
        uint32_t lock =
            wait_graph_add_lock(&graph, &(struct jvm_lock){.address = BEHIND, .is_monitor = true});
        if (lock != NO_ID)
            deadlocks_find(&deadlocks, &graph, &(struct lock_waiter){.lock = lock, .matches = 1});
    }
    uint32_t count = 0;
    deadlocks_report(&deadlocks, &(struct deadlock_waiters){0},
                     &(struct hang_report){.filter = 1, .context = &count, .add = count_threads});
    return count;
}

START_TEST(a_cycle_is_reported_after_a_second_and_until_it_ends)
{
    ck_assert_uint_eq(threads_after_looks(4), 0);
    ck_assert_uint_eq(threads_after_looks(1), 2);
    fake_locks[1].hidden = true; /* a collection is no end */
    ck_assert_uint_eq(threads_after_looks(10), 2);
    fake_locks[1].hidden = false;
    fake_threads[2].in_java = true;
    ck_assert_uint_eq(threads_after_looks(2), 0);
}
END_TEST

START_TEST(a_cycle_that_comes_and_goes_is_no_deadlock)
{
    for (int round = 0; round < 5; round++) {
        fake_threads[2].in_java = false;
        ck_assert_uint_eq(threads_after_looks(3), 0);
        fake_threads[2].in_java = true;
        ck_assert_uint_eq(threads_after_looks(1), 0);
    }
}
END_TEST

START_TEST(waits_of_different_moments_are_no_deadlock)
{
    fake_running_thread = 2;
    ck_assert_uint_eq(threads_after_looks(10), 0);
    fake_running_thread = 0;
    for (int look = 0; look < 10; look++) {
        fake_locks[2].owner = 2;
        fake_locks[2].checks_held = 1;
        ck_assert_uint_eq(threads_after_looks(1), 0);
    }
}
END_TEST

START_TEST(a_thread_that_has_just_got_its_lock_is_no_deadlock)
{
    fake_threads[1].lock = 1;
    ck_assert_uint_eq(threads_after_looks(10), 0);
}
END_TEST

static Suite *deadlocks_suite(void)
{
    Suite *suite = suite_create("deadlocks");
    TCase *tests = tcase_create("deadlocks");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_cycle_is_reported_after_a_second_and_until_it_ends);
    tcase_add_test(tests, a_cycle_that_comes_and_goes_is_no_deadlock);
    tcase_add_test(tests, waits_of_different_moments_are_no_deadlock);
    tcase_add_test(tests, a_thread_that_has_just_got_its_lock_is_no_deadlock);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(deadlocks_suite);
}
