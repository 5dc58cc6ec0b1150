/* The requests of virtual threads, of which the samples find only some ticks. */
#include "agent/vthread/request_tags.h"
#include "tests/unit/agent/fakes/fake_requests.h"
#include "tests/unit/agent/fakes/fixture.h"
#include "tests/unit/agent/fakes/request_log.h"

enum { SERIAL = 5 };

static int64_t walked_ns;
static bool has_moved; /* a second walk would find another stack */

static const struct jvm_thread thread = {.virtual.serial = SERIAL};
static struct vthread_requests *requests;
static uint64_t tick;
static float weight;

static void add_request(void *context, const struct request_report *report)
{
    weight = report->request.weight;
    request_log_add(context, report);
}

static void open_requests(void)
{
    fixture_open();
    requests = vthread_requests_new(fixture.requests, &(struct batch_sink){.add_request = add_request});
    walked_ns = monotonic_ns();
    fake_next_serial = SERIAL;
    fake_visited_serial = SERIAL;
}

static void close_requests(void)
{
    vthread_requests_free(requests);
    fixture_close();
}

static void pass(int count)
{
    for (int i = 0; i < count; i++)
        vthread_requests_begin_pass(requests, (struct tick_range){tick++, 1});
}

/* Samples the thread in the latest pass. Returns the sample's endpoint. */
static const char *sample_in(const char *function, double chance)
{
    uint32_t stack = call_tree_push(stack_table_tree(fixture.stacks), STACK_ROOT,
                                    &(struct profile_frame){function, "", 0});
    if (vthread_requests_read(requests, &thread, walked_ns).needs_check && has_moved)
        return NULL;
    struct request_tag tag = vthread_requests_tag(requests, &thread, stack, 1, 1 / chance, chance);
    vthread_requests_hold_thread(requests);
    struct thread_sample sample = {.snapshot.stack = stack};
    vthread_requests_label(requests, &tag, &sample, (struct tick_range){tick - 1, 1}, /* is_final: */ true);
    return label_texts_get(&fixture.texts, sample.endpoint);
}

START_TEST(a_request_that_is_seldom_sampled_has_its_whole_length_and_a_weight)
{
    pass(10);
    fake_next_serial = SERIAL + 1;
    pass(5);
    ck_assert_pstr_eq(sample_in("a.Job.run", 0.01), "Job");
    pass(11);
    sample_in("a.Job.other", 0.01);
    pass(4);
    fake_requests[SERIAL].has_ended = true;
    pass(1);
    ck_assert_str_eq(fixture_requests(LIST_OF_REQUESTS),
                     "thread 10+20 coarse Job: a.Job.run*10 a.Job.other*10");
    ck_assert_float_eq_tol(weight, 5.49F, 0.01F); /* 1 / (1 - 0.99 to the 20th) */
}
END_TEST

START_TEST(a_thread_that_is_older_than_the_recording_is_marked)
{
    fake_next_serial = SERIAL + 1;
    pass(10);
    sample_in("m1", 0.5);
    pass(2);
    fake_requests[SERIAL].has_ended = true;
    pass(1);
    ck_assert_str_eq(fixture_requests(LIST_OF_REQUESTS), "thread 9+3 or more coarse: m1*3");
}
END_TEST

START_TEST(the_next_http_request_of_a_thread_ends_the_last)
{
    pass(2);
    for (uint64_t serial = 1; serial <= 3; serial++) {
        fake_requests[SERIAL].request = (struct jvm_request){.kind = JVM_REQUEST_HTTP, .serial = serial};
        for (int i = 0; i < 4; i++) {
            pass(1);
            sample_in("m1", 1);
        }
    }
    ck_assert_str_eq(fixture_requests(LIST_OF_REQUESTS), "http 2+4: m1*4; http 6+4: m1*4");
    ck_assert_float_eq(weight, 1);
}
END_TEST

START_TEST(a_virtual_workers_earlier_tasks_are_not_counted_again)
{
    pass(2);
    fake_requests[SERIAL].request = (struct jvm_request){.kind = JVM_REQUEST_TASK, .serial = 9, .unseen = 8};
    sample_in("m1", 1);
    fake_requests[SERIAL].request.kind = JVM_REQUEST_BETWEEN;
    pass(1);
    ck_assert_str_eq(fixture_requests(LIST_OF_REQUESTS), "task 1+1: m1*1");
}
END_TEST

/* Another thread is found idle, in the same task or in another. */
START_TEST(a_task_with_idle_time_is_no_long_request_between_its_samples)
{
    pass(2);
    sample_in("a.Connection.run", 0.01);
    pass(1);
    struct profile_frame idle = {_i ? "a.Connection.run" : "a.Other.run", "", 7};
    vthread_requests_note_idle(requests, &(struct jvm_thread){.virtual.serial = SERIAL + 1},
                               call_tree_push(stack_table_tree(fixture.stacks), STACK_ROOT, &idle));
    pass(100);
    vthread_requests_report(requests, tick, &(struct batch_sink){.add_request = add_request});
    ck_assert_int_eq(strstr(fixture_requests(LIST_OF_REQUESTS), "open") == NULL, _i);
}
END_TEST

START_TEST(a_sample_has_no_label_if_another_request_may_have_begun)
{
    struct fake_request *fake = &fake_requests[SERIAL];
    pass(2);
    fake->request = (struct jvm_request){.kind = JVM_REQUEST_HTTP, .serial = 1};
    fake->labels = (struct jvm_request_labels){.endpoint_kind = JVM_ENDPOINT_ROUTE, .endpoint = "/a"};
    if (_i)
        sample_in("m1", 1);
    pass(1);
    fake->request = (struct jvm_request){.kind = JVM_REQUEST_HTTP, .serial = 2, .start_ns = walked_ns + 1};
    fake->labels = (struct jvm_request_labels){.endpoint_kind = JVM_ENDPOINT_ROUTE, .endpoint = "/b"};
    if (_i == 3)
        fake->request.start_ns = 0;
    if (_i == 4)
        fake->request = (struct jvm_request){.kind = JVM_REQUEST_TASK, .serial = 2};
    if (_i == 2)
        fake->request = (struct jvm_request){.kind = JVM_REQUEST_UNREADABLE};
    has_moved = true;
    ck_assert_pstr_eq(sample_in("m2", 1), NULL);
    has_moved = false;
    ck_assert_pstr_eq(sample_in("m1", 1), _i == 2 ? "/a" : "/b");
}
END_TEST

/* The thread spends three ticks in m1 with the first value in this label, and three in m2 with the second. */
static void live_with_two_values(char *label, size_t size, const char *first, const char *second)
{
    pass(2);
    fake_next_serial = SERIAL + 1;
    for (int i = 0; i < 6; i++) {
        snprintf(label, size, "%s", i < 3 ? first : second);
        pass(1);
        sample_in(i < 3 ? "m1" : "m2", 1);
    }
    fake_requests[SERIAL].has_ended = true;
    pass(1);
}

START_TEST(trace_ids_divide_a_threads_life)
{
    live_with_two_values(fake_requests[SERIAL].labels.trace_id, JVM_TRACE_ID_BYTES, "aa", "bb");
    ck_assert_str_eq(fixture_requests(LIST_OF_REQUESTS), "trace 2+3 aa: m1*3; trace 5+3 bb: m2*3");
}
END_TEST

START_TEST(mdc_values_divide_a_life_without_a_trace)
{
    fixture.requests->key_count = 1;
    snprintf(fixture.requests->keys[0], MAX_CONTEXT_KEY_BYTES, "job");
    live_with_two_values(fake_requests[SERIAL].labels.mdc_values[0], JVM_MDC_VALUE_BYTES, "a", "b");
    ck_assert_str_eq(fixture_requests(LIST_OF_REQUESTS), "trace 2+3 job=a: m1*3; trace 5+3 job=b: m2*3");
}
END_TEST

static Suite *vthread_requests_suite(void)
{
    Suite *suite = suite_create("vthread_requests");
    TCase *tests = tcase_create("vthread_requests");
    tcase_add_checked_fixture(tests, open_requests, close_requests);
    tcase_add_test(tests, a_request_that_is_seldom_sampled_has_its_whole_length_and_a_weight);
    tcase_add_test(tests, a_thread_that_is_older_than_the_recording_is_marked);
    tcase_add_test(tests, the_next_http_request_of_a_thread_ends_the_last);
    tcase_add_test(tests, a_virtual_workers_earlier_tasks_are_not_counted_again);
    tcase_add_loop_test(tests, a_task_with_idle_time_is_no_long_request_between_its_samples, 0, 2);
    tcase_add_loop_test(tests, a_sample_has_no_label_if_another_request_may_have_begun, 0, 5);
    tcase_add_test(tests, trace_ids_divide_a_threads_life);
    tcase_add_test(tests, mdc_values_divide_a_life_without_a_trace);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(vthread_requests_suite);
}
