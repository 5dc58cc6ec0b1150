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

static void move_all(int place, bool in_java)
{
    for (int i = 0; i < GROUP_SIZE; i++) {
        fake_move(i, place);
        fake_threads[i].in_java = in_java;
    }
}

static void move_all_with_same_anchor(int place)
{
    for (int i = 0; i < GROUP_SIZE; i++)
        fake_threads[i].place = place;
}

/* The random slices give the count a standard error of 1.1%. */
START_TEST(each_pass_checks_about_one_cold_fingerprint_in_32)
{
    enum { PASSES = 2000 };
    fixture_passes(WARM_UP_TICKS);
    fake_fingerprint_checks = 0;
    fixture_passes(PASSES);
    ck_assert_double_eq_tol((double)GROUP_SIZE * PASSES / (double)(fake_fingerprint_checks - PASSES), 32,
                            1.8);
}
END_TEST

/* Each move lasts 2 ticks. Once a pass has noticed it in one of the 16 slices, the next checks all. */
START_TEST(a_short_move_gets_its_time_when_only_some_slices_are_checked)
{
    enum { ROUNDS = 25, QUIET_TICKS = 460 };
    uint64_t noticed_at_once = 0;
    for (int round = 0; round < ROUNDS; round++) {
        move_all(2, _i);
        fixture_passes(1);
        noticed_at_once += GROUP_SIZE - sampler_stats(fixture.sampler).cold_threads;
        fixture_passes(1);
        move_all(1, false);
        fixture_passes(QUIET_TICKS);
    }
    ck_assert_double_eq_tol((double)noticed_at_once / (ROUNDS * GROUP_SIZE), 0.25, 0.11);
    /* A slice's ticks have a standard deviation of 1.8, so that of the mean is 1.8 / sqrt(16 ROUNDS). */
    ck_assert_double_eq_tol((double)fixture_ticks('c', 2) / (ROUNDS * GROUP_SIZE), 2, 5 * 0.09);
}
END_TEST

START_TEST(a_move_of_70_ms_after_a_quiet_time_is_never_missed)
{
    for (int thread = 0; thread < GROUP_SIZE; thread += 100) {
        uint64_t before = fixture_ticks('c', 2);
        fake_move(thread, 2);
        fixture_passes(7);
        ck_assert_uint_gt(fixture_ticks('c', 2), before);
        fake_move(thread, 1);
        fixture_passes(260);
    }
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
    tcase_add_test(tests, each_pass_checks_about_one_cold_fingerprint_in_32);
    tcase_add_loop_test(tests, a_short_move_gets_its_time_when_only_some_slices_are_checked, 0, 2);
    tcase_add_test(tests, a_move_of_70_ms_after_a_quiet_time_is_never_missed);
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
