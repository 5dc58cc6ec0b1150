/* The requests that a profile keeps, their counts, and what becomes of both in merges, windows and files. */
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "profile/merge.h"
#include "profile/model.h"
#include "profile/request/latency.h"
#include "profile/shrink.h"
#include "profile/time/window.h"
#include "tests/unit/support/recordings.h"

enum { TICKS = 100000, SOURCE = 7 };

static struct error err;

static struct profile *new_recording(size_t limit_bytes)
{
    struct profile *profile = new_profile(limit_bytes);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, TICKS * TICK_NS});
    profile_begin_timeline(profile, 100);
    return profile;
}

/* Adds the request's ticks too, all in one stack. */
static void add_request(struct profile *profile, struct request request, const char *frames)
{
    struct profile_labels labels = {
        .pool = "web-*", .state = STATE_IO, .endpoint = request.texts[REQUEST_ENDPOINT]};
    uint32_t stack = push_frames(profile, frames);
    uint64_t first_tick = request.first_tick < 0 ? 0 : (uint64_t)request.first_tick;
    struct tick_range when = {first_tick, (uint64_t)request_end_tick(&request) - first_tick};
    if (when.length > 0)
        profile_add_during(profile, &labels, stack, when.length, when);
    request.weight = 1;
    request.source = request.source ? request.source : SOURCE;
    struct latency_row row = latency_row_of(&request, "web-*");
    if (!(request.flags & REQUEST_IS_OPEN))
        profile_add_latency(profile, &row);
    if (!profile_offer_request(profile, LIST_OF_REQUESTS, &request))
        return;
    struct request_step step = request_step_make(profile, &labels, stack, request.ticks);
    request.steps = &step;
    request.step_count = 1;
    profile_add_request(profile, LIST_OF_REQUESTS, &request);
}

enum { MANY = 200000, SLOW_TICKS = 100, SLOWEST_TICKS = 700 };

/* One in 100 is slow, and one is the slowest. The others take 1 to 4 ticks. */
static struct profile *busy_recording(size_t limit_bytes)
{
    struct profile *profile = new_recording(limit_bytes);
    for (uint32_t i = 0; i < MANY; i++) {
        char trace_id[33];
        snprintf(trace_id, sizeof trace_id, "%016lx%016x", random_at(1, i), i);
        uint32_t ticks = i % 100 == 0 ? SLOW_TICKS : 1 + i % 4;
        struct request request = {.first_tick = (int64_t)(random_at(2, i) % (TICKS - SLOWEST_TICKS)),
                                  .ticks = i == 1 ? SLOWEST_TICKS : ticks,
                                  .texts = {[REQUEST_ENDPOINT] = "/orders",
                                            [REQUEST_TRACE_ID] = trace_id,
                                            [REQUEST_SPAN_ID] = trace_id + 16}};
        add_request(profile, request,
                    request.ticks >= SLOW_TICKS ? "a.Web.get:1 a.Cache.refill:88" : "a.Web.get:2");
    }
    return profile;
}

struct tally {
    size_t kept, kept_slow, kept_open;
    double quick, slow; /* by their weights */
    double counted;     /* by profile_next_latency */
    uint32_t longest;
};

static struct tally tally_of(const struct profile *profile)
{
    struct tally tally = {0};
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        tally.kept++;
        tally.kept_slow += request.ticks >= SLOW_TICKS;
        tally.kept_open += request.flags & REQUEST_IS_OPEN;
        *(request.ticks >= SLOW_TICKS ? &tally.slow : &tally.quick) += request.weight;
        tally.longest = (uint32_t)max_u64(tally.longest, request.ticks);
    }
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);)
        tally.counted += row.count;
    return tally;
}

START_TEST(the_slowest_and_a_fair_sample_are_kept_and_all_are_counted)
{
    struct profile *profile = busy_recording(64 << 20);
    struct tally tally = tally_of(profile);
    ck_assert_uint_lt(tally.kept, MANY / 10);
    ck_assert_uint_eq(tally.kept_slow, MANY / 100 + 1);
    ck_assert_uint_eq(tally.longest, SLOWEST_TICKS);
    ck_assert_double_eq_tol(tally.quick, 0.99 * MANY, 0.03 * MANY);
    ck_assert_double_eq(tally.counted, MANY);
    profile_free(profile);
}
END_TEST

START_TEST(with_little_memory_the_slow_ones_are_a_fair_sample_too)
{
    struct profile *profile = busy_recording(2 << 20);
    ck_assert(profile_shrink(&profile, 1 << 20, false));
    struct tally tally = tally_of(profile);
    ck_assert_uint_lt(tally.kept_slow, MANY / 200);
    ck_assert_uint_eq(tally.longest, SLOWEST_TICKS);
    ck_assert_double_eq_tol(tally.slow, 0.01 * MANY, 0.002 * MANY);
    ck_assert_double_eq(tally.counted, MANY);
    ck_assert_uint_le(profile_totals(profile).bytes, 1 << 20);
    profile_free(profile);
}
END_TEST

/* Independent draws would be off by 4% on average. */
START_TEST(the_weights_of_each_length_add_up)
{
    enum { REQUESTS = 10000, SLOW = REQUESTS / 50 };
    struct profile *profile = new_recording(512 << 10);
    double slow_ticks = 0;
    for (uint32_t i = 0; i < REQUESTS; i++) {
        uint64_t random = random_at((uint64_t)_i, i);
        struct request request = {.first_tick = (int64_t)(random % (TICKS - SLOWEST_TICKS)),
                                  .ticks = i % 50 == 0 ? 20 + (uint32_t)(random % 20) : 1,
                                  .texts = {[REQUEST_ENDPOINT] = "com.example.orders.OrderService$Task"}};
        slow_ticks += request.ticks > 1 ? request.ticks : 0;
        add_request(profile, request, "a:1");
    }
    double weighted_ticks = 0;
    int kept = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        kept += request.ticks > 1;
        weighted_ticks += request.ticks > 1 ? request.ticks * (double)request.weight : 0;
    }
    ck_assert_int_lt(kept, SLOW);
    ck_assert_double_eq_tol(weighted_ticks / slow_ticks, 1, 0.02);
    profile_free(profile);
}
END_TEST

/* It is the only one of its length, and is drawn again whenever room is made. */
START_TEST(a_request_of_a_rare_length_keeps_its_weight_on_average)
{
    enum { RUNS = 300, RARE_TICKS = 8 };
    double weights = 0;
    for (int64_t run = 0; run < RUNS; run++) {
        struct profile *profile = new_recording(256 << 10);
        add_request(profile, (struct request){.first_tick = run, .ticks = RARE_TICKS}, "a:1");
        for (int64_t i = 0; i < 400; i++)
            add_request(profile, (struct request){.first_tick = run + i, .ticks = 16 + (uint32_t)i % 16},
                        "a:1");
        struct request request;
        for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
            weights += request.ticks == RARE_TICKS ? request.weight : 0;
        profile_free(profile);
    }
    ck_assert_double_eq_tol(weights / RUNS, 1, 0.3);
}
END_TEST

/* Two endpoints take turns, so a rule such as "every other one" would keep only one of them. */
START_TEST(draws_do_not_follow_the_order_of_requests)
{
    struct profile *profile = new_recording(4 << 20);
    for (uint32_t i = 0; i < MANY; i++)
        add_request(profile, (struct request){.first_tick = i / 4, .ticks = 1, .unseen = i % 2}, "a:1");
    double odd = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
        odd += request.unseen * (double)request.weight;
    ck_assert_double_eq_tol(odd / MANY, 0.5, 0.03);
    profile_free(profile);
}
END_TEST

/* Either there are many at once, or each of many periods has them again. */
START_TEST(tasks_that_never_end_displace_no_slow_request)
{
    int periods = _i ? 50 : 1;
    int tasks = _i ? 500 : 10000;
    struct profile *profile = new_recording(4 << 20);
    for (int period = 1; period <= periods; period++) {
        uint32_t end_tick = (uint32_t)(TICKS / periods * period);
        for (int i = 0; i < 100 / periods; i++)
            add_request(profile, (struct request){.first_tick = end_tick - 500, .ticks = SLOW_TICKS}, "a:1");
        if (period == periods)
            add_request(profile,
                        (struct request){.first_tick = TICKS - 50, .ticks = 50, .flags = REQUEST_IS_OPEN},
                        "a:1");
        for (int i = 0; i < tasks; i++)
            add_request(profile, (struct request){.ticks = end_tick, .flags = REQUEST_IS_OPEN}, "b:1");
    }
    struct tally tally = tally_of(profile);
    ck_assert_uint_eq(tally.kept - tally.kept_open, 100);
    ck_assert_double_eq(tally.quick, 1);
    ck_assert_double_eq_tol(tally.counted, 101 + tasks, _i ? 0.5 : 500);
    profile_free(profile);
}
END_TEST

START_TEST(a_window_has_the_requests_that_overlap_it)
{
    struct profile *profile = new_recording(1 << 20);
    add_request(profile, (struct request){.first_tick = 100, .ticks = 100}, "a:1");
    add_request(profile, (struct request){.first_tick = 150, .ticks = 101}, "a:1");
    add_request(profile, (struct request){.first_tick = 900, .ticks = 5}, "a:1");
    struct profile *window = new_recording(1 << 20);
    if (_i == 0) {
        ck_assert(profile_merge(window, profile, &(struct merge){.window = {200, TICKS - 200}}, &err));
    } else {
        profile_free(window);
        window = profile_copy(profile, &err);
        ck_assert(profile_keep_last(window, TICKS - 200, &err));
    }
    struct request request;
    ck_assert(profile_next_request(window, LIST_OF_REQUESTS, &(size_t){0}, &request));
    ck_assert_int_eq(request.first_tick, -50);
    ck_assert_uint_eq(tally_of(window).kept, 2);
    ck_assert_double_eq(tally_of(window).counted, 2);
    profile_free(window);
    profile_free(profile);
}
END_TEST

/* The second period has it for 30 more ticks, or finds at once that it has ended. */
START_TEST(a_request_that_spans_two_periods_counts_once)
{
    uint32_t later_ticks = _i % 2 ? 30 : 0;
    struct profile *periods[] = {new_recording(1 << 20), new_recording(1 << 20)};
    add_request(periods[0], (struct request){.first_tick = TICKS - 20, .ticks = 20, .flags = REQUEST_IS_OPEN},
                "a:1");
    add_request(
        periods[0],
        (struct request){.first_tick = TICKS - 9, .ticks = 9, .flags = REQUEST_IS_OPEN, .source = SOURCE + 1},
        "a:1");
    add_request(periods[1],
                (struct request){.first_tick = -20,
                                 .ticks = 20 + later_ticks,
                                 .flags = later_ticks ? 0 : REQUEST_ENDED_AT_START},
                "a:1");
    struct profile *whole = new_recording(1 << 20);
    for (int i = 0; i < 2; i++) {
        int period = _i < 2 ? i : 1 - i;
        ck_assert(
            profile_merge(whole, periods[period], &(struct merge){.offset = (uint64_t)period * TICKS}, &err));
    }
    struct tally tally = tally_of(whole);
    ck_assert_uint_eq(tally.kept, 2);
    ck_assert_uint_eq(tally.kept_open, 1); /* that of the other JVM */
    ck_assert_double_eq(tally.counted, 2);
    ck_assert_uint_eq(tally.longest, 20 + later_ticks);
    profile_free(whole);
    profile_free(periods[0]);
    profile_free(periods[1]);
}
END_TEST

static void assert_same_text(const char *a, const char *b)
{
    ck_assert_pstr_eq(a, b);
}

START_TEST(a_file_has_the_same_requests_and_stays_within_pyroscopes_limits)
{
    struct profile *profile = busy_recording(64 << 20);
    ck_assert_ptr_null(save(profile, "out.pb.gz"));
    struct profile *loaded = load("out.pb.gz");
    ck_assert_uint_eq(tally_of(loaded).kept, tally_of(profile).kept);
    ck_assert_double_eq(tally_of(loaded).counted, MANY);
    struct request a;
    struct request b;
    for (size_t i = 0, j = 0; profile_next_request(profile, LIST_OF_REQUESTS, &i, &a);) {
        ck_assert(profile_next_request(loaded, LIST_OF_REQUESTS, &j, &b));
        ck_assert(a.first_tick == b.first_tick && a.ticks == b.ticks && a.weight == b.weight &&
                  a.source == b.source);
        for (int text = 0; text < REQUEST_TEXTS; text++)
            assert_same_text(a.texts[text], b.texts[text]);
        assert_same_text(function_at(profile, a.steps[0].stack), function_at(loaded, b.steps[0].stack));
    }
    char *text = output_of("go tool pprof -top -unit ms -tagfocus trace_id=00000001$ out.pb.gz 2>&1");
    assert_contains(text, "accounting for 7000ms");
    free(text);
    text = output_of("go tool pprof -top -sample_index samples out.pb.gz 2>&1");
    char total[64];
    snprintf(total, sizeof total, "of %lu total", profile_totals(profile).ticks);
    assert_contains(text, total);
    free(text);
    profile_free(loaded);
    profile_free(profile);
}
END_TEST

START_TEST(each_value_of_the_context_is_a_label_of_its_own)
{
    struct profile *profile = new_recording(1 << 20);
    struct profile_labels labels = {.pool = "web-*", .context = "tenant=a=b\nuser=[other]"};
    profile_add_during(profile, &labels, push_frames(profile, "a:1"), 3, (struct tick_range){0, 3});
    save(profile, "out.pb.gz");
    char *text = output_of("go tool pprof -raw out.pb.gz 2>&1");
    assert_contains(text, "tenant:[a=b] thread_pool:[web-*] user:[[other]]\n");
    free(text);
    struct profile *loaded = load("out.pb.gz");
    struct sample sample;
    ck_assert(profile_next_sample(loaded, &(size_t){0}, &sample));
    ck_assert_str_eq(sample.labels.context, labels.context);
    profile_free(loaded);
    profile_free(profile);
}
END_TEST

static Suite *requests_suite(void)
{
    Suite *suite = suite_create("kept_requests");
    TCase *tests = tcase_create("kept_requests");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, the_slowest_and_a_fair_sample_are_kept_and_all_are_counted);
    tcase_add_test(tests, with_little_memory_the_slow_ones_are_a_fair_sample_too);
    tcase_add_loop_test(tests, the_weights_of_each_length_add_up, 0, 20);
    tcase_add_test(tests, a_request_of_a_rare_length_keeps_its_weight_on_average);
    tcase_add_test(tests, draws_do_not_follow_the_order_of_requests);
    tcase_add_loop_test(tests, tasks_that_never_end_displace_no_slow_request, 0, 2);
    tcase_add_loop_test(tests, a_window_has_the_requests_that_overlap_it, 0, 2);
    tcase_add_loop_test(tests, a_request_that_spans_two_periods_counts_once, 0, 4);
    tcase_add_test(tests, a_file_has_the_same_requests_and_stays_within_pyroscopes_limits);
    tcase_add_test(tests, each_value_of_the_context_is_a_label_of_its_own);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(requests_suite);
}
