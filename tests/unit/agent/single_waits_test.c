/* How the sampler tells one long wait from many short ones. */
#include "agent/platform/single_waits.h"
#include "tests/unit/agent/fakes/worker.h"

static void stay_in_short_waits(int ticks)
{
    for (int i = 0; i < ticks; i++) {
        fake->clock_ns++;
        fixture_passes(1);
    }
}

START_TEST(one_long_wait_is_told_from_many_short_ones_in_the_same_stack)
{
    stay(IDLE, 1);
    fake_move(WORKER, 1);
    stay_in_short_waits(200);
    ck_assert_str_eq(fixture_requests(LIST_OF_WAITS), "");
    fixture_passes(100);
    stay_in_short_waits(200);
    ck_assert_ptr_null(strchr(fixture_requests(LIST_OF_WAITS), ';'));
    ck_assert_double_eq_tol((double)request_log_ticks_in("m1"), 100, 12);
}
END_TEST

START_TEST(a_single_wait_ends_with_its_stack)
{
    fake->clock_ns = 1;
    stay(IDLE, 50);
    stay(1, 30);
    stay(2, 7);
    stay(3, 12);
    ck_assert_str_eq(fixture_requests(LIST_OF_WAITS), "wait 50+30: m1*30; wait 87+12 open: m3*12");
}
END_TEST

/* The pass had no time to check it since tick 7. */
START_TEST(an_unchecked_wait_is_open_only_if_the_clock_still_stands)
{
    struct sampled_thread sampled = {.thread.id = WORKER,
                                     .wait = {.clock_ns = 5, .checked_age = 7, .is_proved = true}};
    struct sample_context context = {.tick = 1000};
    fake->clock_ns = 5;
    ck_assert(single_wait_goes_on(&context, &sampled));
    fake->clock_ns = 6;
    ck_assert(!single_wait_goes_on(&context, &sampled));
}
END_TEST

static Suite *single_waits_suite(void)
{
    Suite *suite = suite_create("single_waits");
    TCase *tests = tcase_create("single_waits");
    tcase_add_checked_fixture(tests, open_with_worker, fixture_close);
    tcase_add_test(tests, one_long_wait_is_told_from_many_short_ones_in_the_same_stack);
    tcase_add_test(tests, a_single_wait_ends_with_its_stack);
    tcase_add_test(tests, an_unchecked_wait_is_open_only_if_the_clock_still_stands);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(single_waits_suite);
}
