/* The kept requests as Chrome's trace events. */
#include <stdlib.h>

#include "tests/unit/support/requests.h"

static struct profile *profile;

static void begin(void)
{
    enter_scratch_directory();
    profile = new_request_profile(64 << 20);
}

static void end(void)
{
    profile_free(profile);
    leave_scratch_directory();
}

START_TEST(a_request_holds_its_steps_and_those_their_frames)
{
    make_request(profile,
                 (struct made_request){.endpoint = "GET \"/\033",
                                       .trace_id = "abc",
                                       .context = "user=ann",
                                       .first_tick = 100,
                                       .steps = {{"a.Web.get:1 a.Db.parse:2", 1, STATE_RUNNING},
                                                 {"a.Web.get:1 a.Db.parse:3", 2, STATE_RUNNING},
                                                 {"a.Stock.take:5", 7, STATE_BLOCKED, "a.Job.run:9"}}});
    expect_in_json(
        profile, "a.trace.json",
        "[.traceEvents[] | select(.ph == \"X\") | [.name, .ts / 10000, .dur / 10000]] == ["
        "[\"GET \\\"/\\u001b\", 100, 10], [\"running: Db.parse\", 100, 3], [\"a.Web.get:1\", 100, 3], "
        "[\"a.Db.parse:2\", 100, 1], [\"a.Db.parse:3\", 101, 2], "
        "[\"blocked: Stock.take on Stock\", 103, 7], [\"a.Stock.take:5\", 103, 7]]");
    expect_in_json_file("a.trace.json",
                        "[.traceEvents[].args | .trace_id, .context.user, .waits_for[0] | values] == "
                        "[\"abc\", \"ann\", \"cron-* in Job.run:9\"]");
}
END_TEST

START_TEST(threads_of_one_name_get_lanes_of_their_own)
{
    for (int64_t first_tick = 0; first_tick <= 10; first_tick += 5)
        make_request(profile, (struct made_request){.first_tick = first_tick, .steps = {{"a.B.c", 10}}});
    make_request(profile,
                 (struct made_request){.thread = "web-2", .first_tick = 50, .steps = {{"a.B.c", 10}}});
    expect_in_json(profile, "a.trace.json",
                   ".traceEvents | map(select(.cat == \"request\").tid) == [1, 2, 1, 3] and "
                   "map(select(.name == \"thread_name\").args.name) == [\"web-1\", \"web-1\", \"web-2\"]");
}
END_TEST

START_TEST(only_the_longest_requests_have_frames_if_those_are_too_many)
{
    char *frames = repeated("a.B.c ", 999, "a.B.d");
    make_requests(profile, 300, (struct made_request){.steps = {{frames, 3}}});
    make_requests(profile, 2, (struct made_request){.steps = {{frames, 50}}});
    free(frames);
    expect_in_json(profile, "a.trace.json",
                   "[.traceEvents | group_by(.cat)[1:][] | [.[0].cat, length]] == "
                   "[[\"frame\", 2000], [\"request\", 302], [\"step\", 302]]");
}
END_TEST

static Suite *trace_suite(void)
{
    TCase *tests = tcase_create("trace");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_request_holds_its_steps_and_those_their_frames);
    tcase_add_test(tests, threads_of_one_name_get_lanes_of_their_own);
    tcase_add_test(tests, only_the_longest_requests_have_frames_if_those_are_too_many);
    Suite *suite = suite_create("trace");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(trace_suite);
}
