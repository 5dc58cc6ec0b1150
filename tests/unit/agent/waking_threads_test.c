/* Thousands of idle threads, of which some wake in each tick: too many to check them all in each pass. */
#include <stdlib.h>

#include "tests/unit/agent/fakes/fixture.h"
#include "tests/unit/agent/fakes/request_log.h"

enum { THREADS = 8000, IDLE = FIXTURE_IDLE_PLACE, WARM_UP_TICKS = 200 };

static void open_with_idle_threads(void)
{
    fixture_open();
    for (int i = 0; i < THREADS; i++) {
        fake_move(i, IDLE);
        fake_threads[i].activity = JVM_WAITING;
        fixture_name(i, "w", fixture.schedule.start_ns - 1);
    }
    fixture_passes(WARM_UP_TICKS);
}

/* A Java thread's id is even. */
static int thread_of_request(int request)
{
    return request * 2 * 37 % THREADS;
}

/* Each tick begins per_tick requests, which stay for first_ticks at place 1 and then for one at place 2. */
static void serve(int requests, int per_tick, int first_ticks)
{
    for (int tick = 0; tick <= requests / per_tick + first_ticks; tick++) {
        const int ages[] = {0, first_ticks, first_ticks + 1};
        const int places[] = {1, 2, IDLE};
        for (int phase = 0; phase < 3; phase++) {
            int first = (tick - ages[phase]) * per_tick;
            for (int request = first; request >= 0 && request < requests && request < first + per_tick;
                 request++)
                fake_move(thread_of_request(request), places[phase]);
        }
        fixture_passes(1);
    }
}

START_TEST(short_requests_get_their_time)
{
    enum { REQUESTS = 4000 };
    serve(REQUESTS, 10, 2);
    /* One request's ticks at a place have a standard deviation below 2, so their mean has 0.03. */
    ck_assert_double_eq_tol((double)fixture_ticks('w', 1) / REQUESTS, 2, 0.15);
    ck_assert_double_eq_tol((double)fixture_ticks('w', 2) / REQUESTS, 1, 0.1);
    ck_assert_uint_eq(fixture_total('w'), THREADS * sampler_stats(fixture.sampler).ticks);
}
END_TEST

START_TEST(each_request_of_100_ms_is_seen_with_its_length)
{
    enum { REQUESTS = 200 };
    fake_move(1, 3); /* ends the quiet time */
    fixture_passes(10);
    serve(REQUESTS, 4, 9);
    int seen = 0;
    int inexact = 0;
    for (const char *at = fixture_requests(LIST_OF_REQUESTS); (at = strchr(at, '+')); seen++) {
        long ticks = strtol(++at, NULL, 10);
        ck_assert_msg(labs(ticks - 10) <= 2, "a request has %ld ticks", ticks);
        inexact += ticks != 10;
    }
    ck_assert_int_eq(seen, REQUESTS);
    ck_assert_int_gt(inexact, 0); /* or else every pass checked every thread */
}
END_TEST

START_TEST(a_thread_that_was_long_idle_is_soon_cold_again)
{
    serve(100, 100, 9);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, THREADS - 100);
    fixture_passes(20);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, THREADS);
    serve(100, 100, 9); /* after a short idle time */
    fixture_passes(100);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, THREADS - 100);
}
END_TEST

/* Its fingerprint's odds grow with its age, so the move can always be backdated. */
START_TEST(a_move_with_the_same_anchor_soon_after_a_request_gets_its_time)
{
    enum { MOVERS = 4000, TICKS = 20 };
    serve(MOVERS, MOVERS, 9);
    fixture_passes(22);
    for (int i = 0; i < MOVERS; i++)
        fake_threads[thread_of_request(i)].place = 3;
    fixture_passes(TICKS);
    ck_assert_double_eq_tol((double)fixture_ticks('w', 3) / MOVERS, TICKS, 1.5);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("waking-threads");
    TCase *tests = tcase_create("waking");
    tcase_add_checked_fixture(tests, open_with_idle_threads, fixture_close);
    tcase_add_test(tests, short_requests_get_their_time);
    tcase_add_test(tests, each_request_of_100_ms_is_seen_with_its_length);
    tcase_add_test(tests, a_thread_that_was_long_idle_is_soon_cold_again);
    tcase_add_test(tests, a_move_with_the_same_anchor_soon_after_a_request_gets_its_time);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
