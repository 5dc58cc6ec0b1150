/* What the summary and the diff say about requests. */
#include <stdlib.h>

#include "output/json/diff_json.h"
#include "output/text/diff_text.h"
#include "output/text/summary/summary.h"
#include "profile/queue_figures.h"
#include "tests/unit/support/requests.h"

#define QUERY "shop.Web.get:1 shop.Db.query:7"
#define REFILL "shop.Web.get:2 shop.Cache.refill:88"
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "\"%s\" is in \"%.1500s\"", part, text)

static struct profile *profile;
static char *text;

static void begin(void)
{
    enter_scratch_directory();
    profile = new_request_profile(64 << 20);
    text = NULL;
}

static void end(void)
{
    free(text);
    profile_free(profile);
    leave_scratch_directory();
}

/* With single spaces, so that no test depends on the widths of columns. */
static const char *keep_squeezed(char *new_text)
{
    ck_assert_ptr_nonnull(new_text);
    free(text);
    text = new_text;
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ' || from[1] != ' ')
            *to++ = *from;
    *to = '\0';
    return text;
}

static void summarise(void)
{
    keep_squeezed(summary_text(profile));
}

static void add_queries(const char *endpoint, int count, uint32_t ticks)
{
    make_requests(profile, count, (struct made_request){.endpoint = endpoint, .steps = {{QUERY, ticks}}});
}

static void add_refills(const char *endpoint, int count, uint32_t ticks)
{
    make_requests(profile, count,
                  (struct made_request){.endpoint = endpoint,
                                        .steps = {{QUERY, 4}, {REFILL, ticks, .is_one_wait = true}}});
}

START_TEST(a_tail_is_split_off_and_explained)
{
    add_queries("GET /a", 490, 3);
    add_queries("GET /a", 490, 4);
    add_refills("GET /a", 20, 41);
    summarise();
    assert_contains(text, "web-* 50 40 ms 450 ms 450 ms HTTP requests, all GET /a\n");
    assert_contains(
        text, "slowest 2% of web-* (over 400 ms): 91% in Cache.refill:88, which the others never enter");
    expect_in_json(
        profile, "a.json",
        ".requests | .pools[0].p99_ms == 450 and .pools[0].p99_bound == null and .dropped == 0 and "
        "(.tails[0] | .over_ms == 400 and .count == 20 and .causes[0].each_ms == 410 and "
        ".causes[0].others_each_ms == 0 and .causes[0].site.function == \"shop.Cache.refill\")");
}
END_TEST

START_TEST(stragglers_do_not_move_the_split_far)
{
    add_queries(NULL, 1000, 3);
    for (uint32_t ticks = 5; ticks < 40; ticks += ticks / 3)
        add_queries(NULL, 1, ticks);
    add_refills(NULL, 20, 46);
    add_refills(NULL, 1, 600);
    expect_in_json(profile, "a.json", ".requests.tails[0].count | . >= 21 and . <= 25");
}
END_TEST

START_TEST(an_exponential_distribution_has_no_tail)
{
    double count = 400;
    for (uint32_t ticks = 1; count >= 1; ticks++) {
        add_queries(NULL, (int)count, ticks);
        count *= 0.85;
    }
    summarise();
    assert_lacks(text, "slowest");
}
END_TEST

START_TEST(an_endpoint_that_is_always_slow_is_no_tail)
{
    add_queries("GET /a", 980, 3);
    add_refills("GET /export", 20, 100);
    summarise();
    assert_lacks(text, "slowest");
    assert_contains(text, " GET /export 1.0 1.04 s - 1.04 s\n"); /* too few for a p99 */

    make_requests(profile, 10, (struct made_request){.endpoint = "GET /a", .steps = {{QUERY, 31}}});
    summarise();
    assert_contains(text,
                    "slowest 1% of GET /a (over 300 ms): 100% in Db.query:7, 310 ms each against 30 ms in");
}
END_TEST

START_TEST(endpoints_that_are_alike_share_their_tail)
{
    add_queries("GET /a", 490, 3);
    add_queries("GET /b", 490, 3);
    add_refills("GET /a", 10, 41);
    add_refills("GET /b", 10, 41);
    expect_in_json(profile, "a.json",
                   ".requests.tails | length == 1 and .[0].whole_pool and .[0].count == 20");
}
END_TEST

START_TEST(unseen_requests_are_shared_out_by_those_of_one_tick)
{
    make_requests(profile, 100,
                  (struct made_request){.endpoint = "GET /slow", .unseen = 40, .steps = {{QUERY, 5}}});
    add_queries("GET /a", 300, 1);
    add_queries("GET /b", 100, 1);
    summarise();
    assert_contains(text, "web-* 225 <10 ms 50 ms 50 ms HTTP requests\n");
    assert_contains(text, " GET /slow 5.0 50 ms 50 ms 50 ms\n");
    assert_contains(text, " GET /a ~165 <10 ms <20 ms <20 ms\n");
    assert_contains(text, " GET /b ~55 <10 ms");
}
END_TEST

START_TEST(figures_are_bounds_where_requests_are_missed_or_open)
{
    make_requests(profile, 200, (struct made_request){.misses_unseen = true, .steps = {{QUERY, 4}}});
    make_request(profile, (struct made_request){
                              .first_tick = 1500, .flags = REQUEST_IS_OPEN, .steps = {{REFILL, 500}}});
    summarise();
    assert_contains(text, "web-* >=10 <=40 ms <=40 ms >=5.00 s HTTP requests, short ones are missed\n");
    assert_contains(text, ">=5.00 s at 15.0 s (22:13:35.0 UTC), not ended: web-1\n");
}
END_TEST

START_TEST(periodic_and_endless_tasks_do_not_crowd_out_requests)
{
    struct made_request task = {.boundary = BOUNDARY_TASK, .steps = {{QUERY, 12}}};
    make_requests(profile, 100, task);
    task.pool = "cron-*";
    task.steps[0] =
        (struct made_step){"java.util.concurrent.FutureTask.runAndReset shop.Job.run", .ticks = 40};
    make_requests(profile, 40, task);
    make_request(profile, (struct made_request){.boundary = BOUNDARY_TASK,
                                                .flags = REQUEST_IS_OPEN | REQUEST_MAY_BE_OLDER,
                                                .steps = {{"shop.Loop.run", REQUEST_TEST_TICKS}}});
    summarise();
    assert_contains(
        text, "(--top has 1 more)\nweb-* 5.0 120 ms 120 ms 120 ms executor tasks, 1 more ran throughout\n\n");
    assert_contains(text, "none dropped)\n120 ms at 0.0 s");
    profile_set_top(profile, 200);
    summarise();
    assert_contains(text, "cron-* 2.0 400 ms - 400 ms executor tasks\n");
    assert_contains(text, "of periodic, rare and endless tasks:\n>=20.0 s at");
}
END_TEST

/* Narrows the profile as `report --from` does. */
static void keep_from(int64_t tick)
{
    struct profile *whole = profile;
    profile =
        report_of(whole, (struct selection){.from = {TIME_OFFSET, tick * TICK_NS}}, NULL, &(struct error){0});
    profile_free(whole);
}

/* In turn: the pool's usual tasks are in the file and there is a server; or neither is, as for `top`. */
START_TEST(a_task_that_fills_a_window_is_neither_endless_nor_rare)
{
    struct made_request task = {.pool = "work-*", .boundary = BOUNDARY_TASK, .steps = {{QUERY, 12}}};
    for (; _i == 0 && task.first_tick < 1000; task.first_tick += 10)
        make_request(profile, task);
    if (_i == 0)
        add_queries(NULL, 100, 2);
    task.flags = REQUEST_IS_OPEN;
    task.first_tick = 1200;
    task.steps[0] = (struct made_step){REFILL, .ticks = 800};
    make_request(profile, task);
    task.first_tick = 0;
    task.steps[0] = (struct made_step){"shop.Loop.run", .ticks = REQUEST_TEST_TICKS};
    make_request(profile, task);
    keep_from(1500);
    keep_from(100); /* the window's own file must remember it */
    summarise();
    assert_contains(text, "work-* 0 >=8.00 s - >=8.00 s executor tasks, 1 more ran throughout\n");
    assert_contains(text, "none dropped)\n>=8.00 s from 4.00 s before the start");
}
END_TEST

START_TEST(a_pool_of_many_quick_tasks_hides_no_tail_of_another)
{
    make_requests(profile, 98, (struct made_request){.boundary = BOUNDARY_TASK, .steps = {{QUERY, 2}}});
    make_requests(profile, 2, (struct made_request){.boundary = BOUNDARY_TASK, .steps = {{REFILL, 60}}});
    make_requests(
        profile, 1500,
        (struct made_request){.pool = "log-*", .boundary = BOUNDARY_TASK, .steps = {{"shop.Log.write", 1}}});
    summarise();
    assert_contains(text, "slowest 2% of web-*");
}
END_TEST

START_TEST(a_rate_below_the_executors_own_is_a_lower_bound)
{
    const uint64_t duration_us = REQUEST_TEST_TICKS * TICK_NS / NS_PER_US;
    make_requests(profile, 20,
                  (struct made_request){.boundary = BOUNDARY_TASK, .unseen = 19, .steps = {{QUERY, 1}}});
    struct tick_range all = {0, REQUEST_TEST_TICKS};
    struct figure_key key = queue_figure_key(QUEUE_LIMIT, "web-*");
    profile_add_figure(profile, &key, (struct figure){duration_us, duration_us, 1}, all);
    key = queue_figure_key(QUEUE_TASKS, "web-*");
    profile_add_figure(profile, &key, (struct figure){.count = duration_us, .sum = _i ? 4000 : 410}, all);
    summarise();
    assert_contains(text, _i ? "web-* >=20 " : "web-* 20 ");
}
END_TEST

START_TEST(one_long_wait_shows_among_many_short_ones)
{
    add_queries(NULL, 300, 3);
    make_request(profile, (struct made_request){.steps = {{QUERY, 100, .is_one_wait = true}}});
    summarise();
    assert_contains(text, " 10% in one wait of 1.00 s\n");
    make_requests(profile, 2, (struct made_request){.steps = {{QUERY, 10, .is_one_wait = true}}});
    summarise();
    assert_contains(text, " 12% in 3 waits of 80 ms or more: median 100 ms, longest 1.00 s\n");
    expect_in_json(profile, "a.json", ".causes[0].single_waits | .count == 3 and .longest_ms == 1000");
}
END_TEST

START_TEST(the_slowest_request_is_listed_with_its_parts_and_owners)
{
    add_queries("GET /a", 50, 3);
    make_request(profile,
                 (struct made_request){.endpoint = "GET /\033[2J",
                                       .trace_id = "abc",
                                       .span_id = "1",
                                       .context = "user=a\"b\nshop=7",
                                       .first_tick = 100,
                                       .steps = {{QUERY, 10}, {REFILL, 5, STATE_RUNNING}, {QUERY, 15}}});
    make_request(profile, (struct made_request){
                              .pool = "io-*",
                              .thread = "io-2",
                              .boundary = BOUNDARY_TASK,
                              .trace_id = "abc",
                              .first_tick = 150,
                              .steps = {{"shop.Stock.take:5", 50, STATE_BLOCKED, "shop.Job.run:9"}}});
    /* A further call in the same trace. */
    make_request(profile, (struct made_request){
                              .trace_id = "abc", .span_id = "2", .first_tick = 900, .steps = {{QUERY, 11}}});
    summarise();
    assert_lacks(text, "\033");
    assert_contains(text, "[2J on web-1, in 2 parts, trace abc, user=a\"b, shop=7\n"
                          " +0 ms 100 ms io Db.query:7 [web-1]\n"
                          "+150 ms 150 ms io Db.query:7 [web-1]\n"
                          "+300 ms 200 ms [on no sampled thread]\n"
                          "+500 ms 500 ms blocked Stock.take:5 on Stock [io-2]\n"
                          " held by cron-* in Job.run:9\n"
                          "110 ms at 9.0 s");
    expect_in_json(profile, "a.json",
                   ".requests.slowest[0] | .duration_ms == 1000 and .start_unix_ms == 1700000001000 and "
                   "[.steps[].offset_ms] == [0, 100, 150, 300, 500] and .context[0].value == \"a\\\"b\" and "
                   ".causes[.steps[4].cause].waits_for[0].pool == \"cron-*\"");
}
END_TEST

START_TEST(counts_stay_exact_when_requests_are_dropped)
{
    profile_free(profile);
    profile = new_request_profile(1 << 20);
    add_queries(NULL, 9800, 3);
    add_refills(NULL, 200, 41);
    summarise();
    assert_contains(text, "web-* 500 30 ms 450 ms 450 ms");
    assert_contains(text, " others dropped)");
    expect_in_json(profile, "a.json", ".requests | .kept + .dropped == 10000 and .dropped > 5000");
}
END_TEST

START_TEST(a_diff_tells_two_tails_apart)
{
    add_queries(NULL, 1988, 4);
    add_refills(NULL, 12, 96);
    struct profile *before = profile;
    profile = new_request_profile(64 << 20);
    add_queries(NULL, 2000, 4);
    struct diff diff;
    ck_assert(diff_find(&diff, &(struct comparison){.sides = {{"a", before, 0}, {"b", profile, 0}}}));
    keep_squeezed(diff_text(&diff));
    assert_contains(text, " 100/s 100/s 0% web-*: HTTP requests\n"
                          " 40 ms 40 ms median\n"
                          " 40 ms 40 ms p99\n"
                          " 1.00 s 40 ms -960 ms -96% p99.5\n"
                          " 1.00 s 40 ms -960 ms -96% longest\n"
                          " 0.6% 0% gone over 900 ms; before, 96% in Cache.refill:88\n"
                          " 960 ms <80 ms -880 ms -92% longest single wait in Cache.refill:88\n");
    gzFile out = gzopen("diff.json", "wT");
    ck_assert(diff_json_write(&diff, out));
    gzclose(out);
    expect_in_json_file("diff.json",
                        ".latency | .pools[0].changed == [\"p99_5\", \"p99_9\", \"longest\"] and "
                        ".pools[0].before.p99_5_ms == 1000 and .pools[0].after.p99_5_ms == 40 and "
                        ".tails[0].after_percent == 0 and .single_waits[0].after == null");
    diff_clear(&diff);
    profile_free(before);
}
END_TEST

START_TEST(a_wide_value_shifts_no_column_of_a_diff)
{
    add_queries(NULL, 200, 4);
    make_request(profile, (struct made_request){
                              .first_tick = 660, .flags = REQUEST_IS_OPEN, .steps = {{REFILL, 1340}}});
    struct diff diff;
    ck_assert(diff_find(&diff, &(struct comparison){.sides = {{"a", profile, 0}, {"b", profile, 0}}}));
    text = diff_text(&diff);
    assert_contains(text, "\n  BEFORE    AFTER   CHANGE          REQUESTS\n");
    assert_contains(text, "\n   40 ms    40 ms                     p99\n"
                          ">=13.4 s >=13.4 s                     longest\n");
    diff_clear(&diff);
}
END_TEST

START_TEST(a_request_that_has_not_ended_is_not_called_shorter)
{
    make_request(profile, (struct made_request){.steps = {{REFILL, 1800, .is_one_wait = true}}});
    struct profile *before = profile;
    profile = new_request_profile(64 << 20);
    make_request(profile, (struct made_request){.first_tick = 1600,
                                                .flags = REQUEST_IS_OPEN,
                                                .steps = {{REFILL, 400, .is_one_wait = true}}});
    struct diff diff;
    ck_assert(diff_find(&diff, &(struct comparison){.sides = {{"a", before, 0}, {"b", profile, 0}}}));
    keep_squeezed(diff_text(&diff));
    assert_contains(text, " 18.0 s >=4.00 s longest\n");
    assert_lacks(text, "single wait");
    diff_clear(&diff);
    profile_free(before);
}
END_TEST

static Suite *latency_suite(void)
{
    TCase *tests = tcase_create("latency");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_tail_is_split_off_and_explained);
    tcase_add_test(tests, a_wide_value_shifts_no_column_of_a_diff);
    tcase_add_test(tests, a_request_that_has_not_ended_is_not_called_shorter);
    tcase_add_test(tests, stragglers_do_not_move_the_split_far);
    tcase_add_test(tests, an_exponential_distribution_has_no_tail);
    tcase_add_test(tests, an_endpoint_that_is_always_slow_is_no_tail);
    tcase_add_test(tests, endpoints_that_are_alike_share_their_tail);
    tcase_add_test(tests, unseen_requests_are_shared_out_by_those_of_one_tick);
    tcase_add_test(tests, figures_are_bounds_where_requests_are_missed_or_open);
    tcase_add_loop_test(tests, a_task_that_fills_a_window_is_neither_endless_nor_rare, 0, 2);
    tcase_add_test(tests, periodic_and_endless_tasks_do_not_crowd_out_requests);
    tcase_add_test(tests, one_long_wait_shows_among_many_short_ones);
    tcase_add_test(tests, the_slowest_request_is_listed_with_its_parts_and_owners);
    tcase_add_test(tests, counts_stay_exact_when_requests_are_dropped);
    tcase_add_test(tests, a_pool_of_many_quick_tasks_hides_no_tail_of_another);
    tcase_add_loop_test(tests, a_rate_below_the_executors_own_is_a_lower_bound, 0, 2);
    tcase_add_test(tests, a_diff_tells_two_tails_apart);
    Suite *suite = suite_create("latency");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(latency_suite);
}
