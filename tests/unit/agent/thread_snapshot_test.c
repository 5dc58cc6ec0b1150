/* States, lock owners and homes. */
#include <stdlib.h>
#include <string.h>

#include "profile/model.h"
#include "tests/unit/agent/fakes/fixture.h"

enum { WAITER = 1, OUTSIDER = FAKE_THREADS - 1, INSIDER = FAKE_THREADS - 2, LOCK = 1 };

static void enter_lock(int thread)
{
    fake_move(thread, 1);
    fake_threads[thread].activity = JVM_MONITOR_ENTER;
    fake_threads[thread].lock = LOCK;
    fixture_name(thread, "w", 0);
}

static void open_with_owners(void)
{
    fixture_open();
    thread_set_name(fixture.owners, OUTSIDER, 0, "out-1");
    thread_set_name(fixture.owners, INSIDER, 0, "in-1");
    fake_move(OUTSIDER, 2);
    fake_move(INSIDER, 3);
    fake_threads[OUTSIDER].activity = JVM_IN_NATIVE;
    fake_locks[LOCK].owner = OUTSIDER;
}

START_TEST(the_state_changes_under_the_same_stack)
{
    fake_move(1, 1);
    fixture_name(1, "a", 0);
    const enum jvm_activity activities[] = {JVM_RUNNABLE, JVM_IN_NATIVE, JVM_VM_BLOCKED, JVM_MONITOR_ENTER,
                                            JVM_RUNNABLE};
    for (int i = 0; i < 5; i++) {
        fake_threads[1].activity = activities[i];
        fixture_passes(i + 1);
    }
    ck_assert_str_eq(fixture_summary(), "a running: 6, a io: 2, a paused: 3, a blocked: 4");
}
END_TEST

START_TEST(a_thread_that_moves_during_a_sample_was_running_in_its_old_stack)
{
    fake_threads[1].activity = JVM_IN_NATIVE;
    fake_move(1, 1);
    fixture_name(1, "a", 0);
    fixture_passes(2);
    fake_threads[1].moves_on_read = 4;
    fake_threads[1].activity = JVM_VM_BLOCKED;
    fixture_passes(5);
    ck_assert_str_eq(fixture_summary(), "a io: 2, a running: 1, a paused: 4");
    ck_assert_uint_eq(fixture_ticks('a', 1), 3);
}
END_TEST

START_TEST(an_unmoved_waiter_follows_its_owner)
{
    enter_lock(WAITER);
    fixture_passes(3);
    fake_move(OUTSIDER, 4);
    fixture_passes(2);
    fake_locks[LOCK].hidden = true;
    fixture_passes(2);
    fake_locks[LOCK].hidden = false;
    fake_locks[LOCK].owner = 0;
    fixture_passes(1);
    ck_assert_str_eq(fixture_summary(),
                     "w blocked on L1 held by out-1 outside io in m2: 3, "
                     "w blocked on L1 held by out-1 outside io in m4: 4, w blocked on L1: 1");
}
END_TEST

START_TEST(an_owner_keeps_its_name_while_the_collector_hides_that)
{
    enter_lock(WAITER);
    fake_locks[LOCK].is_virtual = true;
    for (int i = 0; i < 3; i++) {
        fake_hides_names = i != 1;
        fixture_passes(i + 1);
    }
    ck_assert_str_eq(fixture_summary(),
                     "w blocked on L1: 1, w blocked on L1 held by virtual outside pinned in m2: 5");
}
END_TEST

START_TEST(a_hidden_owner_is_kept_only_for_the_same_monitor)
{
    enter_lock(WAITER);
    fixture_passes(1);
    fake_locks[LOCK].hides_owner = fake_locks[LOCK + 1].hides_owner = true;
    fixture_passes(2);
    fake_threads[WAITER].lock = LOCK + 1;
    fixture_passes(4);
    ck_assert_str_eq(fixture_summary(),
                     "w blocked on L1 held by out-1 outside io in m2: 3, w blocked on L2: 4");
}
END_TEST

START_TEST(a_running_owner_is_signalled_only_inside_the_filter)
{
    enter_lock(WAITER);
    fake_threads[OUTSIDER].in_java = fake_threads[INSIDER].in_java = true;
    fixture_passes(3);
    fake_locks[LOCK].owner = INSIDER;
    fixture_passes(2);
    ck_assert_str_eq(fixture_summary(), "w blocked on L1 held by out-1 outside running: 3, "
                                        "w blocked on L1 held by in-1 running in m3: 2");
}
END_TEST

START_TEST(a_stack_from_after_the_release_is_not_the_owners)
{
    enter_lock(WAITER);
    fake_locks[LOCK].checks_held = 1;
    fixture_passes(1);
    fake_locks[LOCK].owner = INSIDER;
    fake_threads[INSIDER].in_java = true;
    fake_locks[LOCK].checks_held = 2; /* the handler's */
    fixture_passes(1);
    ck_assert_str_eq(fixture_summary(), "w blocked on L1: 1, w blocked on L1 held by in-1 running: 1");
}
END_TEST

START_TEST(cold_waiters_follow_their_owner_without_bias)
{
    enum { GROUP_SIZE = 2000, EXACT = 512, STAY = 100 };
    for (int i = 0; i < GROUP_SIZE; i++)
        enter_lock(i);
    fixture_passes(300);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, GROUP_SIZE - EXACT);
    fake_move(OUTSIDER, 4);
    fixture_passes(STAY);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, GROUP_SIZE - EXACT);
    const char *moved = strstr(fixture_summary(), "m4: ");
    ck_assert_double_eq_tol(strtod(moved + strlen("m4: "), NULL), GROUP_SIZE * STAY,
                            5 * 32 * 39); /* sqrt(1488) is 39 */
}
END_TEST

static void run_as(const char *name, int place, int ticks)
{
    fake_move(1, place);
    fixture_name(1, name, fixture.last_pass_ns);
    fixture_passes(ticks);
}

START_TEST(the_name_under_which_a_worker_is_idle_is_its_home)
{
    run_as("first", 1, 2);
    run_as("worker", FIXTURE_IDLE_PLACE, 3);
    run_as("second", 1, 4);
    ck_assert_str_eq(fixture_summary(),
                     "first running: 2, worker running idle: 3, second running of worker: 4");
    ck_assert_str_eq(profile_home_of_pool(fixture.profile, "first"), "worker");
}
END_TEST

START_TEST(the_name_that_a_busy_worker_comes_back_to_is_its_home)
{
    for (int i = 0; i < 3; i++) {
        run_as(_i ? "task" : (char[]){(char)('a' + i), 0}, 1, 2);
        run_as("worker", 1, 0);
    }
    ck_assert_str_eq(profile_home_of_pool(fixture.profile, _i ? "task" : "a"), "worker");
    ck_assert_ptr_nonnull(
        strstr(fixture_summary(), _i ? "task running of worker: 4" : "c running of worker: 2"));
}
END_TEST

START_TEST(workers_that_keep_their_last_tasks_name_are_one_pool)
{
    run_as("a", FIXTURE_IDLE_PLACE, 1);
    run_as("b", FIXTURE_IDLE_PLACE, 1);
    run_as("c", 1, 1);
    ck_assert_ptr_nonnull(strstr(fixture_summary(), "c running of [renamed workers]: 1"));
    ck_assert_str_eq(profile_home_of_pool(fixture.profile, "a"), "[renamed workers]");
}
END_TEST

START_TEST(the_name_that_a_thread_starts_with_is_not_a_task)
{
    fixture_passes(1);
    run_as("Thread", 1, 1);
    run_as("worker", FIXTURE_IDLE_PLACE, 1);
    run_as("task", 1, 1);
    ck_assert_str_eq(fixture_summary(),
                     "Thread running: 1, worker running idle: 1, task running of worker: 1");
    ck_assert_ptr_null(profile_home_of_pool(fixture.profile, "Thread"));
}
END_TEST

START_TEST(time_outside_the_filter_is_counted_but_not_sampled)
{
    run_as("worker", 1, 2);
    fixture_filter_out(1, fixture.last_pass_ns);
    fake_threads[1].in_java = true;
    fixture_passes(5);
    ck_assert_str_eq(fixture_summary(), "worker running: 2, worker away: 5");
    ck_assert_uint_eq(sampler_stats(fixture.sampler).signals, 0);
    run_as("worker", 1, 0);
    fixture_filter_out(1, fixture.last_pass_ns);
    fixture_passes(2);
    fixture_name(1, NULL, fixture.last_pass_ns);
    fixture_passes(5);
    ck_assert_str_eq(fixture_summary(), "worker running: 2, worker away: 7");
}
END_TEST

START_TEST(only_what_the_kernel_counts_during_the_recording_is_added)
{
    fake_cpu_times = (struct jvm_cpu_times){1000, 5000};
    run_as("a", 1, 30);
    fake_cpu_times = (struct jvm_cpu_times){1010, 5030};
    fixture_passes(60);
    struct pool_facts cpu = profile_facts_of_pool(fixture.profile, "a");
    ck_assert(cpu.ran_ns == 10 && cpu.queued_ns == 30);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-snapshots");
    TCase *tests = tcase_create("snapshots");
    tcase_add_checked_fixture(tests, open_with_owners, fixture_close);
    tcase_add_test(tests, the_state_changes_under_the_same_stack);
    tcase_add_test(tests, a_thread_that_moves_during_a_sample_was_running_in_its_old_stack);
    tcase_add_test(tests, an_unmoved_waiter_follows_its_owner);
    tcase_add_test(tests, an_owner_keeps_its_name_while_the_collector_hides_that);
    tcase_add_test(tests, a_hidden_owner_is_kept_only_for_the_same_monitor);
    tcase_add_test(tests, a_running_owner_is_signalled_only_inside_the_filter);
    tcase_add_test(tests, a_stack_from_after_the_release_is_not_the_owners);
    tcase_add_test(tests, cold_waiters_follow_their_owner_without_bias);
    tcase_add_test(tests, the_name_under_which_a_worker_is_idle_is_its_home);
    tcase_add_loop_test(tests, the_name_that_a_busy_worker_comes_back_to_is_its_home, 0, 2);
    tcase_add_test(tests, workers_that_keep_their_last_tasks_name_are_one_pool);
    tcase_add_test(tests, the_name_that_a_thread_starts_with_is_not_a_task);
    tcase_add_test(tests, time_outside_the_filter_is_counted_but_not_sampled);
    tcase_add_test(tests, only_what_the_kernel_counts_during_the_recording_is_added);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
