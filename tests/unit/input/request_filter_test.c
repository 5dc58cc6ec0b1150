/* What --slower-than, --label and the other filters leave of a profile's requests. */

#include "filter/call_patterns.h"
#include "input/combine/combine.h"
#include "profile/request/context.h"
#include "tests/unit/support/requests.h"

#define QUERY "shop.Web.get shop.Db.query"
#define REFILL "shop.Web.get shop.Cache.refill"

static struct profile *profile;
static struct profile *result;
static struct error err;

static void begin(void)
{
    enter_scratch_directory();
    profile = new_request_profile(64 << 20);
    result = NULL;
}

static void end(void)
{
    profile_free(result);
    profile_free(profile);
    leave_scratch_directory();
}

static void report(struct selection selection, const char *label)
{
    profile_free(result);
    result = report_of(profile, selection, label, &err);
}

static void report_slower_than(int64_t ms, const char *label)
{
    report((struct selection){.slower_than_ns = ms * NS_PER_MS}, label);
}

START_TEST(slower_than_keeps_those_requests_whole)
{
    make_requests(profile, 490,
                  (struct made_request){.unseen = 3, .steps = {{QUERY, 10, .is_one_wait = true}}});
    make_request(profile, (struct made_request){.thread = "web-2",
                                                .first_tick = 500,
                                                .unseen = 3,
                                                .steps = {{QUERY, 10}, {REFILL, 40, .is_one_wait = true}}});
    make_request(profile, (struct made_request){.pool = "main",
                                                .boundary = BOUNDARY_IDLE,
                                                .flags = REQUEST_IS_OPEN,
                                                .steps = {{"shop.Main.loop", REQUEST_TEST_TICKS}}});
    make_request(profile, (struct made_request){
                              .pool = "cron-*", .boundary = BOUNDARY_TASK, .steps = {{"shop.Job.run", 300}}});
    report_slower_than(100, "thread_pool=cron");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 300);
    report_slower_than(100, NULL);
    ck_assert_str_eq(err.message, "");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 50);
    ck_assert_uint_eq(focused_ticks_in(result, "shop.Cache.refill"), 40);
    ck_assert_uint_eq(ticks_during(result, NULL, (struct tick_range){500, 50}), 50);
    expect_in_json(
        result, "a.json",
        "(.requests.pools | length == 1 and .[0].count == 1 and (.[0].misses_short | not)) and "
        "[.causes[].single_waits.count] == [1, null] and .spikes == [] and (.notes[0] | "
        "test(\"1 request slower than 100 ms .* 2 periodic, rare or endless tasks are left out\"))");

    report_slower_than(500, NULL);
    assert_contains(err.message, "no request took longer than 500 ms; the longest took about 500 ms");
    report((struct selection){.slower_than_ns = 100 * NS_PER_MS, .from = {TIME_OFFSET, 530 * TICK_NS}}, NULL);
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 20);
}
END_TEST

START_TEST(weights_make_up_for_slow_requests_that_were_dropped)
{
    profile_free(profile);
    profile = new_request_profile(1 << 20);
    for (int round = 0; round < 10; round++) {
        make_requests(profile, 4900, (struct made_request){.steps = {{QUERY, 1}}});
        make_requests(profile, 100, (struct made_request){.steps = {{QUERY, 10}, {REFILL, 40}}});
    }
    report_slower_than(100, NULL);
    ck_assert_double_eq_tol((double)focused_ticks_in(result, NULL), 50000, 5000);
    ck_assert_double_eq_tol((double)focused_ticks_in(result, "shop.Cache.refill"),
                            0.8 * (double)focused_ticks_in(result, NULL), 50);
    expect_in_json(result, "a.json",
                   ".requests.pools[0].estimate and (.notes[0] | contains(\"estimated from\"))");
}
END_TEST

START_TEST(the_parts_of_a_trace_are_slow_together)
{
    make_request(profile,
                 (struct made_request){.endpoint = "GET /a", .trace_id = "a1", .steps = {{QUERY, 6}}});
    make_request(profile,
                 (struct made_request){.endpoint = "GET /a", .trace_id = "a2", .steps = {{QUERY, 7}}});
    make_request(profile, (struct made_request){.endpoint = "GET /b", .steps = {{QUERY, 30}}});
    make_request(profile, (struct made_request){.pool = "io-*",
                                                .endpoint = "Task",
                                                .boundary = BOUNDARY_TASK,
                                                .trace_id = "a1",
                                                .first_tick = 8,
                                                .steps = {{REFILL, 5}}});
    report_slower_than(100, NULL);
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 41);
    report_slower_than(100, "endpoint=/a");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 11);
    report((struct selection){0}, "trace_id=^a1$");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 11);
    expect_in_json(result, "a.json",
                   "any(.notes[]; test(\"only the kept requests have every value of trace_id\"))");
    report((struct selection){0}, "trace_id=a3");
    ck_assert_str_eq(err.message, "no value of 'trace_id' matched; there are 'a1', 'a2'");
}
END_TEST

START_TEST(an_endpoint_keeps_its_figures_and_its_pool_its_size)
{
    make_requests(profile, 100,
                  (struct made_request){.endpoint = "GET /slow", .unseen = 40, .steps = {{REFILL, 5}}});
    make_requests(profile, 300, (struct made_request){.endpoint = "GET /a", .steps = {{QUERY, 1}}});
    make_requests(profile, 100, (struct made_request){.endpoint = "GET /b", .steps = {{QUERY, 1}}});
    report((struct selection){0}, "endpoint=/a$");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 300);
    expect_in_json(result, "a.json",
                   ".pools[0].busy_threads == 0.45 and .requests.kept == 300 and "
                   "(.requests.pools[0] | .endpoint == \"GET /a\" and .count == 3300 and .estimate)");
    report((struct selection){0}, "endpoint=slow");
    expect_in_json(result, "a.json", ".requests.pools[0] | .count == 100 and .median_ms == 50");
}
END_TEST

START_TEST(requests_answer_for_values_that_the_samples_lack)
{
    make_request(profile, (struct made_request){.context = "user=ann\nendpoint=x", .steps = {{QUERY, 5}}});
    make_request(profile,
                 (struct made_request){.context = "user=bob", .thread = "web-2", .steps = {{QUERY, 7}}});
    report((struct selection){0}, "user=ann");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 5);
    expect_in_json(result, "a.json",
                   ".notes == [\"narrowed to user=ann\"] and .requests.pools[0].count == 1");
    report((struct selection){0}, "mdc:endpoint=x");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 5);
    report((struct selection){0}, "thread_name=-2");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 7);

    make_request(profile, (struct made_request){.context = "user=anne",
                                                .sample_context = "user=" OTHER_VALUES,
                                                .steps = {{QUERY, 20}}});
    report((struct selection){0}, "user=ann");
    ck_assert_uint_eq(focused_ticks_in(result, NULL), 25);
}
END_TEST

START_TEST(a_filter_on_names_recounts_only_the_pools_that_it_splits)
{
    profile_free(profile);
    profile = new_request_profile(1 << 20);
    struct made_request made = {.labels_thread = true, .steps = {{QUERY, 3}}};
    make_requests(profile, 3000, made);
    made.pool = "api-*";
    made.thread = "api-1";
    make_requests(profile, 3000, made);
    made.thread = "api-2";
    made.steps[0].ticks = 9;
    make_requests(profile, 1000, made);
    struct name_filter *names = name_filter_new("-1$", NULL, &err);
    report((struct selection){.names = names}, NULL);
    name_filter_free(names);
    expect_in_json(
        result, "a.json",
        ".requests.pools | INDEX(.pool) | (.[\"web-*\"] | .count == 3000 and (.estimate | not)) and "
        "(.[\"api-*\"] | .estimate and .longest_ms == 30 and .count > 2000 and .count < 4000)");
}
END_TEST

START_TEST(a_state_hides_steps_and_leaves_the_lengths)
{
    make_requests(
        profile, 20,
        (struct made_request){.steps = {{QUERY, 30, .is_one_wait = true}, {REFILL, 10, STATE_RUNNING}}});
    report((struct selection){.states = 1U << STATE_RUNNING}, NULL);
    expect_in_json(result, "a.json",
                   ".requests | .pools[0].median_ms == 400 and [.slowest[0].steps[].state] == [\"running\"]");
    report((struct selection){.states = 1U << STATE_RUNNING, .slower_than_ns = 300 * NS_PER_MS}, NULL);
    ck_assert_uint_eq(profile_totals(result).ticks, 200);
    report_slower_than(300, "thread_state=io");
    ck_assert_uint_eq(profile_totals(result).ticks, 600);
}
END_TEST

START_TEST(a_request_that_a_rule_makes_idle_is_none)
{
    make_requests(profile, 20, (struct made_request){.steps = {{QUERY, 3}}});
    make_requests(profile, 5,
                  (struct made_request){.steps = {{QUERY, 1}, {REFILL, 300, .is_one_wait = true}}});
    struct selection selection = {.idle_rules = {"Cache.refill"}};
    selection.idle = (struct idle_test){.context = call_patterns_new("idle", selection.idle_rules, 1, &err),
                                        .may_end_in = call_patterns_may_end_in,
                                        .match = call_patterns_match};
    report(selection, NULL);
    call_patterns_free(selection.idle.context);
    expect_in_json(result, "a.json",
                   ".requests | .kept == 20 and .pools[0].count == 20 and .pools[0].longest_ms == 30");
}
END_TEST

START_TEST(a_shorter_interval_does_not_make_unseen_requests_shorter)
{
    make_requests(profile, 100, (struct made_request){.unseen = 3, .steps = {{QUERY, 1}}});
    save(profile, "a.pb.gz");
    result = new_request_profile(1 << 20);
    profile_set_times(result, &(struct profile_times){NS_PER_MS, START_NS, NS_PER_S});
    make_request(result, (struct made_request){.pool = "api-*", .steps = {{QUERY, 1}}});
    save(result, "b.pb.gz");
    profile_free(result);
    result = combine_files((const char *[]){"a.pb.gz", "b.pb.gz"}, 2,
                           &(struct selection){.interval_ns = TICK_NS}, &(size_t){0}, &err);
    expect_in_json(result, "a.json",
                   ".requests.pools[0] | .median_ms == 10 and .median_bound == \"at_most\"");
}
END_TEST

static Suite *request_filter_suite(void)
{
    TCase *tests = tcase_create("request_filter");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, slower_than_keeps_those_requests_whole);
    tcase_add_test(tests, weights_make_up_for_slow_requests_that_were_dropped);
    tcase_add_test(tests, the_parts_of_a_trace_are_slow_together);
    tcase_add_test(tests, an_endpoint_keeps_its_figures_and_its_pool_its_size);
    tcase_add_test(tests, requests_answer_for_values_that_the_samples_lack);
    tcase_add_test(tests, a_filter_on_names_recounts_only_the_pools_that_it_splits);
    tcase_add_test(tests, a_state_hides_steps_and_leaves_the_lengths);
    tcase_add_test(tests, a_request_that_a_rule_makes_idle_is_none);
    tcase_add_test(tests, a_shorter_interval_does_not_make_unseen_requests_shorter);
    Suite *suite = suite_create("request_filter");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(request_filter_suite);
}
