/* A crowd of still threads is cheap, and what its hints miss is made up for without bias. */
#include "tests/unit/agent/fakes/fixture.h"

enum {
    CROWD = 2000,
    LONER = CROWD,
    SETTLING = 300, /* ticks */
    /* Of a thread's time in a hidden place: at most that of the wait for its proof, which is under 32 ticks.
     */
    STANDARD_ERROR = 32 * 45, /* for the crowd: times sqrt(CROWD) */
};

static void open_with_resting_crowd(void)
{
    rig_open();
    for (int i = 0; i <= LONER; i++) {
        fake_move(i, i == LONER ? 5 : 1);
        fake_threads[i].activity = JVM_IN_NATIVE;
        rig_name(i, i == LONER ? "l" : "c", 0);
    }
    rig_passes(SETTLING);
    ck_assert_uint_eq(sampler_stats(rig.sampler).cold_threads, CROWD);
}

static void move_crowd_unseen(int place)
{
    for (int i = 0; i < CROWD; i++)
        fake_threads[i].place = place;
}

START_TEST(one_in_32_is_proved_at_a_tick)
{
    fake_proofs = 0;
    rig_passes(32);
    ck_assert_double_eq_tol((double)fake_proofs, CROWD + 32, 5 * 45);
}
END_TEST

/* Stays of 2 ticks, each caught at its first tick with a chance of 1 in 4 until the crowd is seen to stir. */
START_TEST(a_short_stay_in_a_dormant_crowd_gets_its_time)
{
    for (int i = 0; i < CROWD; i++) {
        fake_move(i, 2);
        fake_threads[i].in_java = _i;
    }
    rig_passes(1);
    ck_assert_uint_lt(sampler_stats(rig.sampler).cold_threads, CROWD * 4 / 5);
    ck_assert_uint_gt(sampler_stats(rig.sampler).cold_threads, CROWD * 3 / 5);
    rig_passes(1);
    ck_assert_uint_eq(sampler_stats(rig.sampler).cold_threads, 0);
    ck_assert_double_eq_tol((double)rig_ticks('c', 2), CROWD * 2, 5 * 78); /* 4 sqrt(n 1/4 3/4) is 78 */
}
END_TEST

START_TEST(once_a_crowd_stirs_each_move_is_seen_at_once)
{
    fake_move(6, 3);
    rig_passes(100);
    fake_move(7, 2);
    rig_passes(3);
    fake_move(7, 1);
    rig_passes(3);
    ck_assert_uint_eq(rig_ticks('c', 2), 3);
}
END_TEST

START_TEST(a_rester_that_leaves_during_its_proof_runs_for_one_tick)
{
    fake_threads[7].goes_on_to = 2;
    fake_threads[7].activity = JVM_VM_BLOCKED;
    while (fake_threads[7].place != 2)
        rig_passes(1);
    rig_passes(3);
    ck_assert_uint_eq(rig_ticks('c', 2), 3);
    ck_assert_ptr_nonnull(strstr(rig_story(), "c running: 1,"));
}
END_TEST

START_TEST(a_thread_outside_the_crowd_is_exact)
{
    fake_threads[LONER].place = 6;
    rig_passes(3);
    ck_assert_uint_eq(rig_ticks('l', 6), 3);
}
END_TEST

static const int stays[] = {8, 30,
                            150}; /* ticks: shorter than the wait for a proof, about that, and longer */

START_TEST(a_hidden_stay_gets_its_time_in_a_dump_and_after_it)
{
    int stay = stays[_i];
    move_crowd_unseen(2);
    rig_passes(stay);
    ck_assert_double_eq_tol((double)rig_ticks('c', 2), CROWD * stay, 5 * STANDARD_ERROR);
    move_crowd_unseen(1);
    rig_passes(60);
    ck_assert_double_eq_tol((double)rig_ticks('c', 2), CROWD * stay, 5 * STANDARD_ERROR);
    ck_assert_uint_eq(rig_total('c'), CROWD * (uint64_t)(SETTLING + stay + 60));
}
END_TEST

START_TEST(a_hidden_stay_gets_its_time_before_a_rename_or_an_end)
{
    move_crowd_unseen(2);
    rig_passes(20);
    for (int i = 0; i < CROWD; i++)
        rig_name(i, i % 2 ? "d" : NULL, rig_due_ns() - 1);
    rig_passes(5);
    ck_assert_double_eq_tol((double)rig_ticks('c', 2), CROWD * 20, 5 * STANDARD_ERROR);
    ck_assert_uint_eq(rig_ticks('d', 2), CROWD / 2 * (uint64_t)5);
}
END_TEST

static void late_passes(int count)
{
    for (int i = 0; i < count; i++)
        rig_pass(tick_time_ns(&rig.schedule, sampler_stats(rig.sampler).ticks + 2));
}

START_TEST(a_hidden_stay_gets_its_time_when_each_pass_covers_three_ticks)
{
    late_passes(200);
    move_crowd_unseen(2);
    late_passes(50);
    ck_assert_double_eq_tol((double)rig_ticks('c', 2), CROWD * 150, 5 * 3 * STANDARD_ERROR);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-resting");
    TCase *tests = tcase_create("resting");
    tcase_add_checked_fixture(tests, open_with_resting_crowd, rig_close);
    tcase_add_test(tests, one_in_32_is_proved_at_a_tick);
    tcase_add_loop_test(tests, a_short_stay_in_a_dormant_crowd_gets_its_time, 0, 2);
    tcase_add_test(tests, once_a_crowd_stirs_each_move_is_seen_at_once);
    tcase_add_test(tests, a_rester_that_leaves_during_its_proof_runs_for_one_tick);
    tcase_add_test(tests, a_thread_outside_the_crowd_is_exact);
    tcase_add_loop_test(tests, a_hidden_stay_gets_its_time_in_a_dump_and_after_it, 0,
                        sizeof stays / sizeof *stays);
    tcase_add_test(tests, a_hidden_stay_gets_its_time_before_a_rename_or_an_end);
    tcase_add_test(tests, a_hidden_stay_gets_its_time_when_each_pass_covers_three_ticks);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
