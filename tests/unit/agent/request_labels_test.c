/* That a platform thread's stack gets the labels of its own request, or none. */
#include "agent/request/tracker.h"
#include "tests/unit/agent/fakes/worker.h"
#include "tests/unit/support/fixtures.h"

START_TEST(a_stack_never_gets_the_labels_of_the_next_request)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 2);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/next");
    fake->moves_on_read = 2;
    stay(1, 1);
    fake->moves_on_read = 0;
    fixture_passes(3);
    ck_assert_str_eq(fixture_summary(), "w waiting idle: 1, w waiting: 1, w waiting in /next: 3");
}
END_TEST

START_TEST(a_request_never_gets_a_step_of_the_next)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_TASK, 1);
    stay(1, 3);
    begin(JVM_REQUEST_UNREADABLE, 0);
    stay(2, 1);
    begin(JVM_REQUEST_TASK, 2);
    stay(3, 2);
    expect_requests("task 1+4: m1*4; task 5+2 open: m3*2");
}
END_TEST

START_TEST(a_request_never_reuses_the_running_stack_of_an_earlier_one)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_TASK, 1);
    fake_threads[WORKER].in_java = true;
    stay(1, 3);
    begin(JVM_REQUEST_TASK, 2);
    fake_threads[WORKER].signal_finds = -2;
    stay(2, 4);
    fake_threads[WORKER].in_java = false;
    stay(IDLE, 1);
    expect_requests("task 1+3: m1*3; task 4+4: m2*4");
}
END_TEST

/* The signal comes at the request's first tick, or after two more. */
START_TEST(a_signal_that_finds_the_next_request_gives_its_stack_no_labels)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 1);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/a");
    stay(1, 2 * _i);
    fake_threads[WORKER].in_java = true;
    fake->ends_after_reading = true;
    stay(2, 1);
    fake_threads[WORKER].in_java = false;
    begin(JVM_REQUEST_BETWEEN, 0);
    stay(IDLE, 1);
    ck_assert_ptr_null(strstr(fixture_summary(), "running in /a"));
    expect_requests(_i ? "http 1+3 /a: m1*3" : "");
}
END_TEST

/* When the labels can be read, the thread has moved or it has not. */
START_TEST(a_stack_whose_labels_were_hidden_gets_them_only_if_it_is_still_there)
{
    stay(IDLE, 1);
    set_trace("bb");
    fake->hides_labels = true;
    stay(1, 3);
    fake->hides_labels = false;
    if (_i)
        fake_move(WORKER, 2);
    fixture_passes(1);
    expect_requests(_i ? "idle 1+3: m1*3; trace 4+1 open bb: m2*1" : "idle 1+4 open bb: m1*4");
}
END_TEST

START_TEST(a_trace_takes_no_labels_that_come_without_its_id)
{
    set_trace("aa");
    set_endpoint(JVM_ENDPOINT_SPAN, "/a");
    stay(1, 3);
    set_trace("");
    set_endpoint(JVM_ENDPOINT_SPAN, "/b");
    stay(2, 1);
    stay(IDLE, 1);
    expect_requests("trace 0+4 or more /a aa: m1*4");
}
END_TEST

START_TEST(a_pause_before_the_trace_begins_does_not_divide_a_request)
{
    stay(IDLE, 1);
    stay(1, 1);
    fake->request.kind = JVM_REQUEST_PAUSED;
    stay(2, 2);
    fake->request.kind = JVM_REQUEST_UNKNOWN;
    fixture_passes(3);
    set_trace("bb");
    stay(3, 1);
    expect_requests("idle 1+7 open bb: m1*1 m2*5 m3*1");
}
END_TEST

/* It has gone through another request, and is back in the same stack. */
START_TEST(a_stack_gets_no_labels_from_a_request_that_has_ended_since)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 1);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/other");
    fake->ends_after_reading = true;
    stay(1, 1);
    ck_assert_str_eq(fixture_summary(), "w waiting idle: 1, w waiting: 1");
}
END_TEST

START_TEST(a_stack_whose_labels_were_missed_is_no_step_of_the_next_trace)
{
    stay(IDLE, 1);
    fake->moves_on_read = _i ? 2 : 0;
    stay(1, 1);
    fake->moves_on_read = 0;
    set_trace("bb");
    stay(2, 3);
    expect_requests(_i ? "idle 1+1: m1*1; trace 2+3 open bb: m2*3" : "idle 1+4 open bb: m1*1 m2*3");
}
END_TEST

START_TEST(a_better_endpoint_replaces_an_earlier_one)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 1);
    set_endpoint(JVM_ENDPOINT_SPAN, "GET");
    stay(1, 2);
    set_endpoint(JVM_ENDPOINT_ROUTE, "GET /orders");
    stay(2, 2);
    set_endpoint(JVM_ENDPOINT_HANDLER, "Servlet.doGet");
    stay(3, 2);
    stay(IDLE, 1);
    expect_requests("http 1+6 GET /orders: m1*2 m2*2 m3*2");
}
END_TEST

START_TEST(a_stack_whose_trace_was_not_read_is_no_step_of_the_last_trace)
{
    set_trace("aa");
    stay(1, 3);
    set_trace("");
    stay(2, 1);
    stay(IDLE, 1);
    expect_requests("trace 0+4 or more aa: m1*4");
}
END_TEST

START_TEST(a_thread_that_moved_before_a_pause_has_labels_only_if_its_request_goes_on)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 1);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/a");
    stay(1, 3);
    fake->request.kind = JVM_REQUEST_PAUSED;
    stay(2, 20);
    begin(JVM_REQUEST_HTTP, _i == 0 ? 1 : 2);
    stay(3, 1);
    ck_assert_str_eq(fixture_summary(), _i == 0 ? "w waiting idle: 1, w waiting in /a: 24"
                                                : "w waiting idle: 1, w waiting in /a: 3, w waiting: 21");
}
END_TEST

START_TEST(a_thread_that_moved_before_a_pause_has_labels_only_if_its_trace_goes_on)
{
    stay(IDLE, 1);
    set_trace("aa");
    set_endpoint(JVM_ENDPOINT_SPAN, "/a");
    stay(1, 3);
    fake->request.kind = JVM_REQUEST_PAUSED;
    stay(2, 20);
    begin(JVM_REQUEST_UNKNOWN, 0);
    set_trace(_i == 0 ? "aa" : "bb");
    stay(3, 1);
    ck_assert_str_eq(fixture_summary(), _i == 0 ? "w waiting idle: 1, w waiting in /a: 24"
                                                : "w waiting idle: 1, w waiting in /a: 3, w waiting: 21");
}
END_TEST

/* Another thread has begun the connection's next request. */
START_TEST(a_thread_that_leaves_a_connection_has_no_request)
{
    stay(IDLE, 1);
    begin(JVM_REQUEST_HTTP, 1);
    set_endpoint(JVM_ENDPOINT_ROUTE, "/next");
    stay(FAKE_LEAVES_JETTY, 2);
    expect_requests("");
    stay(IDLE, 1);
    expect_requests("");
    ck_assert_str_eq(fixture_summary(), "w waiting idle: 2, w waiting: 2");
}
END_TEST

START_TEST(a_new_mdc_value_begins_a_request_although_another_key_stays)
{
    fixture.requests->key_count = 2;
    snprintf(fixture.requests->keys[0], MAX_CONTEXT_KEY_BYTES, "tenant");
    snprintf(fixture.requests->keys[1], MAX_CONTEXT_KEY_BYTES, "job");
    stay(IDLE, 1);
    snprintf(fake->labels.mdc_values[0], JVM_MDC_VALUE_BYTES, "x");
    static const char *const jobs[] = {"1", "", "2"};
    for (int i = 0; i < 3; i++) {
        snprintf(fake->labels.mdc_values[1], JVM_MDC_VALUE_BYTES, "%s", jobs[i]);
        stay(1 + i, 2);
    }
    assert_contains(fixture_requests(LIST_OF_REQUESTS), ": m1*2 m2*2; ");
}
END_TEST

START_TEST(labels_that_are_hidden_for_a_while_do_not_end_a_request)
{
    stay(IDLE, 1);
    set_trace("aa");
    stay(1, 2);
    fake->hides_labels = true;
    fixture_passes(10);
    fake->hides_labels = false;
    fixture_passes(2);
    expect_requests("idle 1+14 open aa: m1*14");
}
END_TEST

static Suite *request_labels_suite(void)
{
    Suite *suite = suite_create("request_labels");
    TCase *tests = tcase_create("request_labels");
    tcase_add_checked_fixture(tests, open_with_worker, fixture_close);
    tcase_add_test(tests, a_stack_never_gets_the_labels_of_the_next_request);
    tcase_add_test(tests, a_request_never_gets_a_step_of_the_next);
    tcase_add_test(tests, a_request_never_reuses_the_running_stack_of_an_earlier_one);
    tcase_add_loop_test(tests, a_signal_that_finds_the_next_request_gives_its_stack_no_labels, 0, 2);
    tcase_add_loop_test(tests, a_stack_whose_labels_were_missed_is_no_step_of_the_next_trace, 0, 2);
    tcase_add_test(tests, a_better_endpoint_replaces_an_earlier_one);
    tcase_add_test(tests, a_stack_whose_trace_was_not_read_is_no_step_of_the_last_trace);
    tcase_add_loop_test(tests, a_thread_that_moved_before_a_pause_has_labels_only_if_its_request_goes_on, 0,
                        2);
    tcase_add_loop_test(tests, a_thread_that_moved_before_a_pause_has_labels_only_if_its_trace_goes_on, 0, 2);
    tcase_add_test(tests, a_pause_before_the_trace_begins_does_not_divide_a_request);
    tcase_add_test(tests, a_stack_gets_no_labels_from_a_request_that_has_ended_since);
    tcase_add_loop_test(tests, a_stack_whose_labels_were_hidden_gets_them_only_if_it_is_still_there, 0, 2);
    tcase_add_test(tests, a_trace_takes_no_labels_that_come_without_its_id);
    tcase_add_test(tests, a_thread_that_leaves_a_connection_has_no_request);
    tcase_add_test(tests, a_new_mdc_value_begins_a_request_although_another_key_stays);
    tcase_add_test(tests, labels_that_are_hidden_for_a_while_do_not_end_a_request);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(request_labels_suite);
}
