/* Which hangs and requests of a window are symptoms. */
#include <stdio.h>

#include "analysis/hang_findings.h"
#include "analysis/trigger/detector.h"
#include "output/text/symptom_text.h"
#include "profile/request/latency.h"
#include "profile/trigger_reasons.h"
#include "profile/wait/chain.h"
#include "tests/unit/support/fixtures.h"

#define WORKER "java.util.concurrent.ThreadPoolExecutor.runWorker:1 "
#define TASK WORKER "shop.Orders.load:45"

static struct detector *detector;
static struct profile *window;
static char reason[300];

static void keep_reason(void *context, const struct profile *profile, const struct symptom *symptom)
{
    (void)context;
    static struct reason_weight best;
    if (*reason && !reason_outweighs(reason_weight_of(symptom, 1), best))
        return;
    best = reason_weight_of(symptom, 1);
    snprintf(reason, sizeof reason, "%.299s", symptom_text(profile, symptom).text);
}

static void begin(void)
{
    static const struct trigger triggers[] = {{TRIGGER_STUCK, 10 * NS_PER_S},
                                              {TRIGGER_SLOWER_THAN, NS_PER_S}};
    struct detector_config config = {.triggers = triggers, .trigger_count = 2, .report = keep_reason};
    detector = detector_new(&config, &(struct error){0});
    window = new_profile(1 << 20);
    profile_set_times(window, &(struct profile_times){10 * NS_PER_MS, 60 * NS_PER_S, 2 * NS_PER_S});
    profile_begin_timeline(window, 25);
}

static void end(void)
{
    detector_free(detector);
    profile_free(window);
}

static void add_hang(enum hang_kind kind, int64_t first_tick, int64_t end_tick)
{
    struct hang_row row = {
        .thread = "web-7", .pool = "web-*", .threads = 3, .stack = push_frames(window, TASK)};
    profile_add_hang(window, &(struct hang){.id = 1,
                                            .kind = kind,
                                            .first_tick = first_tick,
                                            .end_tick = end_tick,
                                            .is_open = true,
                                            .threads = 3,
                                            .row_count = 1,
                                            .rows = &row});
}

START_TEST(threads_must_be_stuck_for_the_whole_time)
{
    add_hang(_i == 2 ? HANG_DEADLOCK : HANG_STUCK, _i == 0 ? -799 : -800, 200);
    ck_assert(detector_check(detector, window));
    ck_assert_str_eq(reason,
                     _i == 1 ? "stuck since 1970-01-01 00:00:52 UTC: 3 threads; web-7 waits in Orders.load:45"
                             : "");
}
END_TEST

START_TEST(the_summary_of_an_incident_lists_threads_that_have_not_been_stuck_for_long)
{
    profile_set_times(window, &(struct profile_times){10 * NS_PER_MS, 0, 120 * NS_PER_S});
    add_hang(HANG_STUCK, 10800, 12000);
    if (_i)
        ck_assert(profile_add_trigger_reason(window, "stuck since then", &(struct error){0}));
    struct call_sites *sites = call_sites_new(window);
    struct hang_findings findings;
    ck_assert(hang_findings_find(&findings, window, sites));
    ck_assert_uint_eq(findings.count, (size_t)_i);
    hang_findings_clear(&findings);
    call_sites_free(sites);
}
END_TEST

static const struct {
    enum request_boundary boundary;
    const char *frames;
    uint32_t ticks;
    struct latency_row finished; /* the others */
    bool fires;
} requests[] = {
    {BOUNDARY_HTTP, TASK, 101, .fires = true},
    {BOUNDARY_HTTP, TASK, 100, .fires = false},
    {BOUNDARY_TASK, TASK, 150, .fires = true},
    {BOUNDARY_TASK, WORKER "shop.Consumer.pollLoop:3", 150, .fires = false},
    {BOUNDARY_TRACE, WORKER "java.util.concurrent.FutureTask.runAndReset:2 shop.Job.run:3", 150,
     .fires = false},
    {BOUNDARY_TASK,
     TASK,
     150,
     {.pool = "http-*", .boundary = BOUNDARY_HTTP, .count = 1, .max_ticks = 1},
     false},
    {BOUNDARY_THREAD, "shop.Main.main:3", 150, .fires = false},
    {BOUNDARY_THREAD,
     "shop.Main.main:3",
     150,
     {.pool = "web-*", .boundary = BOUNDARY_THREAD, .count = 10, .max_ticks = 1},
     true},
    {BOUNDARY_THREAD,
     "shop.Main.main:3",
     150,
     {.pool = "web-*", .boundary = BOUNDARY_THREAD, .count = 10, .max_ticks = 150},
     false},
};

START_TEST(a_request_that_has_not_ended_is_slow_and_a_job_is_not)
{
    struct latency_row finished = requests[_i].finished;
    finished.ticks = finished.count * finished.max_ticks;
    if (finished.pool)
        profile_add_latency(window, &finished);
    struct profile_labels labels = {.pool = "web-*", .state = STATE_IO};
    uint32_t ticks = requests[_i].ticks;
    struct request_step step =
        request_step_make(window, &labels, push_frames(window, requests[_i].frames), ticks);
    struct request request = {.first_tick = 200 - (int64_t)ticks,
                              .ticks = ticks,
                              .weight = 1,
                              .boundary = requests[_i].boundary,
                              .flags = REQUEST_IS_OPEN,
                              .texts[REQUEST_ENDPOINT] = "GET /orders",
                              .step_count = 1,
                              .steps = &step};
    profile_add_request(window, LIST_OF_REQUESTS, &request);
    ck_assert(detector_check(detector, window));
    ck_assert_int_eq(*reason != '\0', requests[_i].fires);
    if (_i == 0)
        ck_assert_str_eq(
            reason, "slower-than since 1970-01-01 00:01:00 UTC: GET /orders in web-* has taken 1.01 s so "
                    "far; its longest step is io in Orders.load:45");
}
END_TEST

static void add_open_request(struct profile_labels labels, struct request request)
{
    struct request_step step = request_step_make(window, &labels, push_frames(window, TASK), request.ticks);
    request.first_tick = 200 - (int64_t)request.ticks;
    request.flags = REQUEST_IS_OPEN;
    request.step_count = 1;
    request.steps = &step;
    profile_add_request(window, LIST_OF_REQUESTS, &request);
}

static const struct {
    enum request_boundary boundary;
    enum thread_state state;
    const char *task_pool;
    bool has_chain;
    const char *trace_id;
} callers[] = {
    {BOUNDARY_HTTP, STATE_IO, "db-*", .has_chain = false},
    {BOUNDARY_TASK, STATE_WAITING, "db-*", .has_chain = true},
    {BOUNDARY_TASK, STATE_WAITING, "web-*", .has_chain = true},
    {BOUNDARY_TASK, STATE_WAITING, "db-*", .has_chain = false},
    {BOUNDARY_TASK, STATE_IO, "db-*", .trace_id = "abc"},
};

START_TEST(the_reason_names_a_request_and_not_the_tasks_that_it_waits_for)
{
    struct request request = {
        .ticks = 150,
        .weight = 8,
        .boundary = BOUNDARY_TASK,
        .texts = {[REQUEST_ENDPOINT] = "Query", [REQUEST_TRACE_ID] = callers[_i].trace_id}};
    add_open_request((struct profile_labels){.pool = callers[_i].task_pool, .state = STATE_IO}, request);
    struct profile_labels labels = {.pool = "web-*", .state = callers[_i].state};
    struct hop hop = {.kind = HOP_TASK, .target = {.type = "Future", .owner_pool = callers[_i].task_pool}};
    if (callers[_i].has_chain)
        labels.chain = chain_append(window, NO_CHAIN, &hop);
    request.ticks = 160;
    request.weight = 1;
    request.boundary = callers[_i].boundary;
    request.texts[REQUEST_ENDPOINT] = "Checkout";
    add_open_request(labels, request);
    ck_assert(detector_check(detector, window));
    assert_contains(reason, "Checkout in web-* has taken 1.60 s");
    if (_i == 1)
        assert_contains(reason, ", waiting for db-*");
}
END_TEST

static Suite *symptoms_suite(void)
{
    TCase *tests = tcase_create("symptoms");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_loop_test(tests, threads_must_be_stuck_for_the_whole_time, 0, 3);
    tcase_add_loop_test(tests, the_summary_of_an_incident_lists_threads_that_have_not_been_stuck_for_long, 0,
                        2);
    tcase_add_loop_test(tests, a_request_that_has_not_ended_is_slow_and_a_job_is_not, 0, COUNT_OF(requests));
    tcase_add_loop_test(tests, the_reason_names_a_request_and_not_the_tasks_that_it_waits_for, 0,
                        COUNT_OF(callers));
    Suite *suite = suite_create("symptoms");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(symptoms_suite);
}
