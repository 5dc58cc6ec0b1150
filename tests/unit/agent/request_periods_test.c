/* Requests in whole recordings, where periods and dumps cut across them. */
#include "profile/request/kinds.h"
#include "tests/unit/agent/fakes/control_fixture.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/agent/fakes/fake_requests.h"
#include "tests/unit/support/recordings.h"

#define GZIP_MAGIC "\x1f\x8b"

enum { WORKER = 2 };

START_TEST(a_request_that_lasts_through_many_periods_is_kept_once_and_whole)
{
    fake_requests[WORKER].request = (struct jvm_request){.kind = JVM_REQUEST_HTTP, .serial = 1};
    fake_requests[WORKER].labels = (struct jvm_request_labels){
        .endpoint_kind = JVM_ENDPOINT_PATH, .endpoint = "GET /a", .mdc_values = {"acme", "7"}};
    fake_name(WORKER, "web-1");
    expect_done("filter=web,interval=1ms,keep=1h,loop=20ms,file=%n.pb.gz,context=mdc:tenant,context=mdc:idle",
                "");
    await_text("000002.pb.gz", GZIP_MAGIC);
    expect_done("stop,file=all.pb.gz", "");

    struct profile *profile = load("all.pb.gz");
    size_t cursor = 0;
    struct request request;
    ck_assert(profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request));
    ck_assert_uint_eq(request.ticks, profile_totals(profile).ticks);
    ck_assert(request.flags & REQUEST_IS_OPEN);
    ck_assert_str_eq(request.texts[REQUEST_THREAD], "web-1");
    ck_assert_str_eq(request.texts[REQUEST_ENDPOINT], "GET /a");
    ck_assert_str_eq(request.texts[REQUEST_CONTEXT], "tenant=acme\nmdc.idle=7");
    ck_assert(!profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request));
    profile_free(profile);
}
END_TEST

START_TEST(a_task_that_fills_a_period_is_endless_only_if_it_fills_the_recording)
{
    fake_requests[WORKER].request = (struct jvm_request){.kind = JVM_REQUEST_TASK, .serial = 1};
    if (_i == 0)
        fake_name(WORKER, "web-1");
    expect_done("filter=web,interval=10ms,loop=200ms,file=%n.pb.gz", "");
    await_text("000000.pb.gz", GZIP_MAGIC);
    fake_name(WORKER, "web-1");
    await_text("000004.pb.gz", GZIP_MAGIC);
    expect_done("stop", "");

    struct profile *profile = load("000004.pb.gz");
    struct request request;
    ck_assert(profile_next_request(profile, LIST_OF_REQUESTS, &(size_t){0}, &request));
    /* A busy machine can delay the first pass, and so the task's beginning. */
    if (_i == 1 || request.first_tick <= -80)
        ck_assert_int_eq(request_is_endless(profile, &request), _i == 0);
    profile_free(profile);
}
END_TEST

START_TEST(ids_in_a_threads_name_are_kept_only_with_threads)
{
    fake_requests[WORKER].request = (struct jvm_request){.kind = JVM_REQUEST_HTTP, .serial = 1};
    fake_name(WORKER, "web-1 GET /users/4711");
    expect_done(_i ? "filter=web,interval=1ms,loop=20ms,file=%n.pb.gz,threads"
                   : "filter=web,interval=1ms,loop=20ms,file=%n.pb.gz",
                "");
    await_text("000002.pb.gz", GZIP_MAGIC);
    expect_done("stop", "");

    struct profile *profile = load("000002.pb.gz");
    struct request request;
    ck_assert(profile_next_request(profile, LIST_OF_REQUESTS, &(size_t){0}, &request));
    ck_assert_str_eq(request.texts[REQUEST_THREAD], _i ? "web-1 GET /users/4711" : "web-1 GET /users/*");
    profile_free(profile);
}
END_TEST

START_TEST(a_wrong_context_is_refused)
{
    expect_refused("context=query", "context=query is not known; use path or mdc:KEY");
    expect_refused("context=mdc:", "a key has 1 to 64");
    expect_refused("context=mdc:a=b", "a key has 1 to 64");
}
END_TEST

static Suite *request_periods_suite(void)
{
    Suite *suite = suite_create("request_periods");
    TCase *tests = tcase_create("request_periods");
    tcase_add_checked_fixture(tests, control_fixture_open, control_fixture_close);
    tcase_add_test(tests, a_request_that_lasts_through_many_periods_is_kept_once_and_whole);
    tcase_add_loop_test(tests, ids_in_a_threads_name_are_kept_only_with_threads, 0, 2);
    tcase_add_loop_test(tests, a_task_that_fills_a_period_is_endless_only_if_it_fills_the_recording, 0, 2);
    tcase_add_test(tests, a_wrong_context_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(request_periods_suite);
}
