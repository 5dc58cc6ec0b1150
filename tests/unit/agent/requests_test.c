/* How the sampler divides a platform thread's time into requests. */
#include "tests/unit/agent/fakes/worker.h"

START_TEST(idle_time_divides_requests)
{
    stay(IDLE, 3);
    stay(1, 4);
    stay(2, 2);
    stay(IDLE, 5);
    stay(1, 7);
    expect_requests("idle 3+6: m1*4 m2*2; idle 14+7 open: m1*7");
}
END_TEST

START_TEST(a_thread_that_is_always_busy_has_no_request)
{
    stay(1, 5);
    stay(2, 5);
    expect_requests("");
}
END_TEST

START_TEST(the_life_of_a_new_thread_is_a_request)
{
    fixture_passes(2);
    fake_threads[4].activity = JVM_WAITING;
    fake_move(4, 1);
    fixture_name(4, "x", fixture_due_ns() - 1);
    fixture_passes(6);
    fixture_name(4, NULL, fixture_due_ns() - 1);
    fixture_passes(1);
    expect_requests("thread 2+6: m1*6");
}
END_TEST

START_TEST(a_new_name_begins_a_request_unless_an_executor_knows_better)
{
    stay(IDLE, 1);
    if (_i == 1)
        begin(JVM_REQUEST_TASK, 1);
    stay(1, 3);
    fixture_name(WORKER, "w2", fixture_due_ns() - 1);
    fixture_passes(4);
    expect_requests(_i == 1 ? "task 1+7 open: m1*3 m1*4" : "name 1+3: m1*3; name 4+4 open: m1*4");
}
END_TEST

START_TEST(requests_in_one_stack_are_told_apart)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 1);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/a");
    stay(1, 3);
    begin(JVM_REQUEST_HTTP, 2);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/b");
    fake->request.unseen = 4;
    fixture_passes(1);
    fake->request.unseen = 0;
    fixture_passes(4);
    begin(JVM_REQUEST_BETWEEN, 0);
    fixture_passes(2);
    expect_requests("http 1+3 /a: m1*3; http 4+5 /b after 4 unseen: m1*5");
    ck_assert_str_eq(fixture_summary(),
                     "w waiting idle: 1, w waiting in /a: 3, w waiting in /b: 5, w waiting: 2");
}
END_TEST

/* So many threads in one stack would become cold, and would then be checked only now and then. */
START_TEST(a_long_request_among_many_ends_at_the_right_tick)
{
    for (int thread = 20; thread < 120; thread += 2) {
        fake_threads[thread].activity = JVM_WAITING;
        fake_move(thread, 1);
        fixture_name(thread, "x", fixture.schedule.start_ns - 1);
    }
    stay(IDLE, 1);
    for (uint64_t serial = 1; serial <= 3; serial++) {
        begin(JVM_REQUEST_TASK, serial);
        stay(1, 400);
    }
    expect_requests("task 1+400: m1*400; task 401+400: m1*400; task 801+400 open: m1*400");
}
END_TEST

/* After 1,000 ticks in one stack the worker is cold, like the thousands around it. */
START_TEST(a_cold_request_ends_soon_when_the_next_has_the_same_stack)
{
    for (int thread = 400; thread < 8000; thread += 2) {
        if (thread <
            FAKE_REQUEST_THREADS) /* these stay hot as long as the worker, so its stack is not rare */
            fake_requests[thread].request = (struct jvm_request){.kind = JVM_REQUEST_TASK, .serial = 1};
        fake_threads[thread].activity = JVM_WAITING;
        fake_move(thread, 1);
        fixture_name(thread, "x", fixture.schedule.start_ns - 1);
    }
    stay(IDLE, 1);
    begin(_i % 2 ? JVM_REQUEST_TASK : JVM_REQUEST_HTTP, 1);
    stay(1, 1200 + _i);
    fake->request.serial = 2;
    fixture_passes(200);
    long ticks = strtol(strchr(fixture_requests(LIST_OF_REQUESTS), '+') + 1, NULL, 10);
    ck_assert_int_ge(ticks, 1200 + _i);
    ck_assert_int_lt(ticks, 1200 + _i + 7);
}
END_TEST

START_TEST(a_request_whose_only_reading_was_dropped_is_counted_as_unseen)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_TASK, 2);
    fake->request.unseen = 0;
    fake->moves_on_read = 2;
    stay(1, 1);
    fake->moves_on_read = 0;
    fake->request.serial = 3;
    fixture_passes(3);
    expect_requests("task 2+3 or more open after 1 unseen: m2*3");
}
END_TEST

START_TEST(a_backdated_move_takes_its_request_with_it)
{
    enum { OTHERS = 600 };
    for (int thread = 20; thread < 20 + 2 * OTHERS; thread += 2) {
        fake_move(thread, 1);
        fake_threads[thread].activity = JVM_WAITING;
        fixture_name(thread, "x", fixture.schedule.start_ns - 1);
    }
    begin(JVM_REQUEST_TASK, 1);
    stay(1, 1500);
    begin(JVM_REQUEST_TASK, 2);
    fake_threads[WORKER].place = 2; /* under the same anchor */
    fixture_passes(300);
    const char *requests = fixture_requests(LIST_OF_REQUESTS);
    ck_assert_msg(strstr(requests, ": m2*") && !strstr(strstr(requests, ": m2*") + 2, " m2*") &&
                      strstr(requests, " m2*") == strstr(requests, ": m2*") + 1,
                  "%s", requests);
}
END_TEST

START_TEST(a_request_that_began_before_the_recording_is_dated_or_marked)
{
    begin(JVM_REQUEST_HTTP, 1);
    if (_i == 1)
        fake->request.start_ns = fixture_due_ns() - 50 * FIXTURE_INTERVAL_NS;
    stay(1, 4);
    stay(IDLE, 1);
    expect_requests(_i == 1 ? "http -50+54: m1*4" : "http 0+4 or more: m1*4");
}
END_TEST

START_TEST(trace_ids_divide_a_stretch)
{
    set_trace("aa");
    stay(1, 3);
    set_trace("bb");
    fixture_passes(4);
    set_trace("");
    fixture_passes(5);
    expect_requests("trace 0+3 or more aa: m1*3; trace 3+5 bb: m1*5");
}
END_TEST

START_TEST(ticks_that_could_not_be_read_do_not_lengthen_a_request)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 1);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/a");
    stay(1, 3);
    fake->request.kind = JVM_REQUEST_UNREADABLE;
    stay(2, 20);
    begin(JVM_REQUEST_HTTP, 7);
    stay(3, 2);
    expect_requests("http 1+3 or more /a: m1*3; http 24+2 or more open: m3*2");
    ck_assert_str_eq(fixture_summary(), "w waiting idle: 1, w waiting in /a: 3, w waiting: 22");
}
END_TEST

START_TEST(a_late_pass_makes_no_quick_request_slow)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_TASK, 1);
    stay(1, 2);
    begin(JVM_REQUEST_TASK, _i == 0 ? 9 : 1);
    fixture_pass(tick_time_ns(&fixture.schedule, 53));
    expect_requests(_i == 0 ? "task 1+2 or more: m1*2; task 53+1 or more open: m1*1"
                            : "task 1+53 open: m1*53");
}
END_TEST

START_TEST(a_request_lasts_through_a_pause)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_TASK, 1);
    stay(1, 3);
    fake->request.kind = JVM_REQUEST_PAUSED;
    fixture_passes(20);
    stay(IDLE, 1);
    expect_requests("task 1+23: m1*23");
}
END_TEST

START_TEST(a_request_of_many_steps_keeps_its_length_and_its_shares)
{
    stay(IDLE, 1);
    for (int i = 0; i < 1000; i++) {
        stay(1, 1);
        stay(2, 3);
    }
    stay(3, 500);
    stay(IDLE, 1);
    ck_assert_ptr_nonnull(strstr(fixture_requests(LIST_OF_REQUESTS), "idle 1+4500 coarse: "));
    ck_assert_uint_eq(request_log_ticks_in("m3"), 500);
    ck_assert_double_eq_tol((double)request_log_ticks_in("m1"), 1000, 400);
}
END_TEST

static Suite *requests_suite(void)
{
    Suite *suite = suite_create("request_sampling");
    TCase *tests = tcase_create("request_sampling");
    tcase_add_checked_fixture(tests, open_with_worker, fixture_close);
    tcase_add_test(tests, idle_time_divides_requests);
    tcase_add_test(tests, a_thread_that_is_always_busy_has_no_request);
    tcase_add_test(tests, the_life_of_a_new_thread_is_a_request);
    tcase_add_loop_test(tests, a_new_name_begins_a_request_unless_an_executor_knows_better, 0, 2);
    tcase_add_test(tests, requests_in_one_stack_are_told_apart);
    tcase_add_test(tests, a_long_request_among_many_ends_at_the_right_tick);
    tcase_add_loop_test(tests, a_cold_request_ends_soon_when_the_next_has_the_same_stack, 0, 2);
    tcase_add_test(tests, a_request_whose_only_reading_was_dropped_is_counted_as_unseen);
    tcase_add_test(tests, a_backdated_move_takes_its_request_with_it);
    tcase_add_loop_test(tests, a_request_that_began_before_the_recording_is_dated_or_marked, 0, 2);
    tcase_add_test(tests, trace_ids_divide_a_stretch);
    tcase_add_test(tests, ticks_that_could_not_be_read_do_not_lengthen_a_request);
    tcase_add_loop_test(tests, a_late_pass_makes_no_quick_request_slow, 0, 2);
    tcase_add_test(tests, a_request_lasts_through_a_pause);
    tcase_add_test(tests, a_request_of_many_steps_keeps_its_length_and_its_shares);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(requests_suite);
}
