/* Time adds up, under the name that the thread had. */
#include "tests/unit/agent/fakes/fixture.h"

static int64_t end_of_tick(int tick)
{
    return fixture.schedule.start_ns + (tick + 1) * FIXTURE_INTERVAL_NS - 1;
}

START_TEST(an_unmoved_thread_is_walked_once_and_never_signalled)
{
    fake_move(0, 1);
    fixture_name(0, "a", 0);
    fixture_passes(100);
    ck_assert_uint_eq(fixture_ticks('a', 1), 100);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).walks, 1);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).signals, 0);
}
END_TEST

START_TEST(missed_ticks_go_to_where_the_thread_was_before)
{
    fake_move(0, 1);
    fixture_name(0, "a", 0);
    fixture_passes(10);
    fake_move(0, 2);
    fixture_pass(end_of_tick(59));
    ck_assert_uint_eq(fixture_ticks('a', 1), 59);
    ck_assert_uint_eq(fixture_ticks('a', 2), 1);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).late_ticks, 49);
}
END_TEST

START_TEST(changes_during_a_stall_keep_their_times)
{
    fake_move(0, 1);
    fixture_name(0, "a", 0);
    fixture_passes(10);
    fixture_name(0, "b", end_of_tick(19));
    fixture_name(1, "c", end_of_tick(24));
    fixture_name(1, NULL, end_of_tick(29));
    fixture_name(0, NULL, end_of_tick(39));
    fixture_name(0, "d", end_of_tick(49));
    fixture_pass(end_of_tick(99));
    ck_assert_uint_eq(fixture_ticks('a', 1), 20);
    ck_assert_uint_eq(fixture_no_stack_ticks('b', NO_STACK_THREAD_CHANGED), 20);
    ck_assert_uint_eq(fixture_no_stack_ticks('c', NO_STACK_THREAD_CHANGED), 5);
    ck_assert_uint_eq(fixture_ticks('d', 1), 50);
}
END_TEST

START_TEST(a_stack_found_after_a_rename_is_not_the_old_names)
{
    fixture_close();
    fixture_open_at(monotonic_ns() - NS_PER_S); /* so every sample comes after the changes */
    fake_move(0, 1);
    fixture_name(0, "a", 0);
    fixture_passes(1);
    fixture_name(0, "b", fixture_due_ns() - 1);
    fixture_passes(3);
    fake_move(0, 2);
    fixture_passes(1);
    fixture_name(0, "c", fixture_due_ns() - 1);
    fixture_passes(1);
    ck_assert_uint_eq(fixture_no_stack_ticks('a', NO_STACK_THREAD_CHANGED), 1);
    ck_assert_uint_eq(fixture_ticks('b', 1), 4);
    ck_assert_uint_eq(fixture_ticks('c', 2), 1);
}
END_TEST

START_TEST(a_task_on_the_samplers_period_gets_its_share)
{
    fixture_name(0, "a", 0);
    for (int i = 0; i < 10000; i++) {
        fake_move(
            0, (fixture_due_ns() - fixture.schedule.start_ns) % FIXTURE_INTERVAL_NS < 3 * NS_PER_MS ? 1 : 2);
        fixture_passes(1);
    }
    ck_assert_double_eq_tol((double)fixture_ticks('a', 1), 3000, 5 * 46); /* sqrt(n p (1 - p)) is 46 */
}
END_TEST

START_TEST(changes_between_ticks_are_applied_without_a_walk)
{
    fixture_name(0, "a", 0);
    fixture_passes(3);
    fixture_name(0, "b", fixture_due_ns() - 2);
    fixture_pass(fixture_due_ns() - 1);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).walks, 1);
    fixture_passes(2);
    ck_assert_uint_eq(fixture_total('a'), 3);
    ck_assert_uint_eq(fixture_total('b'), 2);
}
END_TEST

START_TEST(a_duration_ends_the_ticks)
{
    fixture.schedule.end_ns = fixture.schedule.start_ns + NS_PER_S;
    ck_assert_uint_eq(ticks_due_by(&fixture.schedule, fixture.schedule.start_ns - 1), 0);
    ck_assert_uint_eq(ticks_due_by(&fixture.schedule, INT64_MAX), 100);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-time");
    TCase *tests = tcase_create("time");
    tcase_add_checked_fixture(tests, fixture_open, fixture_close);
    tcase_add_test(tests, an_unmoved_thread_is_walked_once_and_never_signalled);
    tcase_add_test(tests, missed_ticks_go_to_where_the_thread_was_before);
    tcase_add_test(tests, changes_during_a_stall_keep_their_times);
    tcase_add_test(tests, a_stack_found_after_a_rename_is_not_the_old_names);
    tcase_add_test(tests, a_task_on_the_samplers_period_gets_its_share);
    tcase_add_test(tests, a_duration_ends_the_ticks);
    tcase_add_test(tests, changes_between_ticks_are_applied_without_a_walk);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
