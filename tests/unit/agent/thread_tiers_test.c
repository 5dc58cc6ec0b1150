/* Cold threads are cheap to sample, and backdating makes up for the delay of their moves without bias. */
#include "tests/unit/agent/fakes/fixture.h"

enum {
    GROUP_SIZE = 2000,
    RARE_THREAD = GROUP_SIZE,
    WARM_UP_TICKS = 300,
    /* A move that keeps the anchor is noticed after a delay whose standard deviation is under 32 ticks. For
     * the sum over the group, multiply that by sqrt(GROUP_SIZE). */
    STANDARD_ERROR = 32 * 45,
};

static void open_with_cold_threads(void)
{
    fixture_open();
    for (int i = 0; i <= RARE_THREAD; i++) {
        fake_move(i, i == RARE_THREAD ? 5 : 1);
        fake_threads[i].activity = JVM_IN_NATIVE;
        fixture_name(i, i == RARE_THREAD ? "l" : "c", 0);
    }
    fixture_passes(WARM_UP_TICKS);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, GROUP_SIZE);
}

static void move_all_with_same_anchor(int place)
{
    for (int i = 0; i < GROUP_SIZE; i++)
        fake_threads[i].place = place;
}

START_TEST(each_pass_checks_one_cold_fingerprint_in_32)
{
    fake_fingerprint_checks = 0;
    fixture_passes(32);
    ck_assert_double_eq_tol((double)fake_fingerprint_checks, GROUP_SIZE + 32, 5 * 45);
}
END_TEST

/* Each move lasts 2 ticks. The first pass notices it with a chance of 1 in 4, and the second notices all. */
START_TEST(a_short_move_gets_its_time_when_only_a_slice_is_checked)
{
    for (int i = 0; i < GROUP_SIZE; i++) {
        fake_move(i, 2);
        fake_threads[i].in_java = _i;
    }
    fixture_passes(1);
    ck_assert_uint_lt(sampler_stats(fixture.sampler).cold_threads, GROUP_SIZE * 4 / 5);
    ck_assert_uint_gt(sampler_stats(fixture.sampler).cold_threads, GROUP_SIZE * 3 / 5);
    fixture_passes(1);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, 0);
    ck_assert_double_eq_tol((double)fixture_ticks('c', 2), GROUP_SIZE * 2,
                            5 * 78); /* 4 sqrt(n 1/4 3/4) is 78 */
}
END_TEST

START_TEST(after_one_cold_thread_moves_every_anchor_is_checked)
{
    fake_move(6, 3);
    fixture_passes(100);
    fake_move(7, 2);
    fixture_passes(3);
    fake_move(7, 1);
    fixture_passes(3);
    ck_assert_uint_eq(fixture_ticks('c', 2), 3);
}
END_TEST

START_TEST(a_cold_thread_that_moves_during_its_check_runs_for_one_tick)
{
    fake_threads[7].moves_on_read = 2;
    fake_threads[7].activity = JVM_VM_BLOCKED;
    while (fake_threads[7].place != 2)
        fixture_passes(1);
    fixture_passes(3);
    ck_assert_uint_eq(fixture_ticks('c', 2), 3);
    ck_assert_ptr_nonnull(strstr(fixture_summary(), "c running: 1,"));
}
END_TEST

START_TEST(a_thread_with_a_rare_stack_is_exact)
{
    fake_threads[RARE_THREAD].place = 6;
    fixture_passes(3);
    ck_assert_uint_eq(fixture_ticks('l', 6), 3);
}
END_TEST

/* In ticks: shorter than the average wait for a fingerprint check, about as long, and longer. */
static const int stays[] = {8, 30, 150};

START_TEST(a_move_with_the_same_anchor_gets_its_time_in_a_dump_and_after_it)
{
    int stay = stays[_i];
    move_all_with_same_anchor(2);
    fixture_passes(stay);
    ck_assert_double_eq_tol((double)fixture_ticks('c', 2), GROUP_SIZE * stay, 5 * STANDARD_ERROR);
    move_all_with_same_anchor(1);
    fixture_passes(60);
    ck_assert_double_eq_tol((double)fixture_ticks('c', 2), GROUP_SIZE * stay, 5 * STANDARD_ERROR);
    ck_assert_uint_eq(fixture_total('c'), GROUP_SIZE * (uint64_t)(WARM_UP_TICKS + stay + 60));
}
END_TEST

START_TEST(a_move_with_the_same_anchor_gets_its_time_before_a_rename_or_an_end)
{
    move_all_with_same_anchor(2);
    fixture_passes(20);
    for (int i = 0; i < GROUP_SIZE; i++)
        fixture_name(i, i % 2 ? "d" : NULL, fixture_due_ns() - 1);
    fixture_passes(5);
    ck_assert_double_eq_tol((double)fixture_ticks('c', 2), GROUP_SIZE * 20, 5 * STANDARD_ERROR);
    ck_assert_uint_eq(fixture_ticks('d', 2), GROUP_SIZE / 2 * (uint64_t)5);
}
END_TEST

static void late_passes(int count)
{
    for (int i = 0; i < count; i++)
        fixture_pass(tick_time_ns(&fixture.schedule, sampler_stats(fixture.sampler).ticks + 2));
}

START_TEST(a_move_with_the_same_anchor_gets_its_time_when_passes_are_late)
{
    late_passes(200);
    move_all_with_same_anchor(2);
    late_passes(50);
    ck_assert_double_eq_tol((double)fixture_ticks('c', 2), GROUP_SIZE * 150, 5 * 3 * STANDARD_ERROR);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-tiers");
    TCase *tests = tcase_create("tiers");
    tcase_add_checked_fixture(tests, open_with_cold_threads, fixture_close);
    tcase_add_test(tests, each_pass_checks_one_cold_fingerprint_in_32);
    tcase_add_loop_test(tests, a_short_move_gets_its_time_when_only_a_slice_is_checked, 0, 2);
    tcase_add_test(tests, after_one_cold_thread_moves_every_anchor_is_checked);
    tcase_add_test(tests, a_cold_thread_that_moves_during_its_check_runs_for_one_tick);
    tcase_add_test(tests, a_thread_with_a_rare_stack_is_exact);
    tcase_add_loop_test(tests, a_move_with_the_same_anchor_gets_its_time_in_a_dump_and_after_it, 0,
                        sizeof stays / sizeof *stays);
    tcase_add_test(tests, a_move_with_the_same_anchor_gets_its_time_before_a_rename_or_an_end);
    tcase_add_test(tests, a_move_with_the_same_anchor_gets_its_time_when_passes_are_late);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
