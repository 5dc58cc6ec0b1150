#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "output/html/html.h"
#include "output/text/diff_text.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

#define WORKER "java.lang.Thread.run:840 java.util.concurrent.ThreadPoolExecutor.runWorker:1136 "
#define IDLE WORKER "java.util.concurrent.ThreadPoolExecutor.getTask:1062"
#define READ " sun.nio.ch.NioSocketImpl.read:355"

static struct profile *profiles[SIDES];
static struct comparison comparison;
static char *text;

static void set_times(enum side side, int64_t interval_ms, int64_t duration_s)
{
    profile_set_times(profiles[side],
                      &(struct profile_times){interval_ms * NS_PER_MS, 0, duration_s * NS_PER_S});
}

/* A thread is 800 ticks before, and 200 after. */
static void begin(void)
{
    profiles[BEFORE] = new_profile(64 << 20);
    profiles[AFTER] = new_profile(64 << 20);
    set_times(BEFORE, 10, 8);
    set_times(AFTER, 20, 4);
    comparison =
        (struct comparison){.sides = {{"old.pb.gz", profiles[BEFORE], 0}, {"b", profiles[AFTER], 0}}};
}

static void end(void)
{
    profile_free(profiles[BEFORE]);
    profile_free(profiles[AFTER]);
    free(text);
    text = NULL;
}

static void add(enum side side, const char *pool, enum thread_state state, const char *frames, uint64_t ticks)
{
    struct profile_labels labels = {.pool = pool, .state = state, .idle = strcmp(frames, IDLE) == 0};
    labels.lock.type = state == STATE_BLOCKED ? "shop.Inventory" : NULL;
    profile_add(profiles[side], &labels, push_frames(profiles[side], frames), ticks);
}

/* The two profiles number their names differently, and every line has moved. */
static void add_a_fix(void)
{
    add(BEFORE, "web-*", STATE_BLOCKED, WORKER "shop.Stock.reserve:55", 4800);
    add(BEFORE, "web-*", STATE_IO, WORKER "shop.Orders.load:45" READ, 2400);
    add(BEFORE, "web-*", STATE_RUNNING, WORKER "shop.Price.of:7", 800);
    add(BEFORE, "mail-*", STATE_IO, "shop.Mail.send:9" READ, 400);
    add(AFTER, "mail-*", STATE_IO, "shop.Mail.send:10" READ, 100);
    add(AFTER, "web-*", STATE_RUNNING, WORKER "shop.Cache.get:3", 50);
    add(AFTER, "web-*", STATE_RUNNING, WORKER "shop.Price.of:8", 100);
    add(AFTER, "web-*", STATE_IO, WORKER "shop.Orders.load:51" READ, 600);
    add(AFTER, "web-*", STATE_IO, WORKER "shop.Orders.load:53" READ, 200);
    add(AFTER, "web-*", STATE_WAITING, IDLE, 1050);
}

static const char *compared(void)
{
    struct diff diff;
    ck_assert(diff_find(&diff, &comparison));
    free(text);
    text = diff_text(&diff);
    ck_assert_ptr_nonnull(text);
    diff_clear(&diff);
    return text;
}

START_TEST(a_fix_in_average_threads)
{
    add_a_fix();
    ck_assert_str_eq(
        compared(),
        "before  old.pb.gz  8.0 s at 10 ms\n"
        "after   b          4.0 s at 20 ms, 50% idle left out\n"
        "Figures are busy time, in average threads.\n"
        "\n"
        " BEFORE    AFTER   CHANGE          POOL\n"
        "  10.00     4.75    -5.25    -53%  web-*  (no longer saturated)\n"
        "   0.50     0.50     0.00      0%  mail-*\n"
        "  10.50     5.25    -5.25    -50%  all pools\n"
        "\n"
        " BEFORE    AFTER   CHANGE          STATE     WHERE\n"
        "   6.00     0.00    -6.00    gone  blocked   Stock.reserve:55 on Inventory    [web-*]\n"
        "   3.00     4.00    +1.00    +33%  io        Orders.load:51-53 > socket read  [web-*]\n"
        "   1.00     0.50    -0.50    -50%  running   Price.of                         [web-*]\n"
        "   0.00     0.25    +0.25     new  running   Cache.get                        [web-*]\n"
        "   0.50     0.50     0.00      0%  io        Mail.send:10 > socket read       [mail-*]\n");
}
END_TEST

START_TEST(a_fix_per_request)
{
    add_a_fix();
    comparison.sides[BEFORE].requests = 1000;
    comparison.sides[AFTER].requests = 2000;
    assert_contains(compared(), "4.0 s at 20 ms, 2000 requests (500.0/s), 50% idle left out\n"
                                "Figures are busy time, in ms per request.\n");
    assert_contains(text, "  24.00     8.00   -16.00    -67%  io        Orders.load");
    comparison.sides[BEFORE].requests = comparison.sides[AFTER].requests = 1000000;
    assert_contains(compared(), "in microseconds per request.\n");
    assert_contains(text, "  24.00    16.00    -8.00    -33%  io        Orders.load");
}
END_TEST

START_TEST(idle_time_counts_if_asked_for)
{
    add_a_fix();
    comparison.with_idle = true;
    assert_contains(compared(), "4.0 s at 20 ms\nFigures are busy and idle time, in average threads.\n");
    assert_contains(text, "  10.00    10.00     0.00      0%  web-*  (no longer saturated)\n");
    assert_contains(text, "   0.00     5.25    +5.25     new  waiting ");
}
END_TEST

START_TEST(without_a_duration_it_says_what_the_figures_are)
{
    add_a_fix();
    set_times(_i ? AFTER : BEFORE, 5, 0);
    assert_contains(compared(), _i ? "b          2100 samples, no duration" : "8400 samples, no duration\n");
    assert_contains(text, "in percent of each file's own.\nnote: with no duration, one share grows");
    assert_contains(text, "   28.6     76.2    +47.6   +167%  io ");
    comparison.sides[BEFORE].requests = comparison.sides[AFTER].requests = 100;
    assert_contains(compared(), "per request.\nnote: a sample in a file with no duration counts as 5 ms;");
}
END_TEST

START_TEST(other_calls_and_states_do_not_match)
{
    add(BEFORE, "a", STATE_WAITING, "shop.Orders.load:1 java.util.concurrent.Semaphore.acquire", 800);
    add(AFTER, "a", STATE_WAITING, "shop.Orders.load:1 java.util.concurrent.FutureTask.get", 200);
    add(AFTER, "a", STATE_PINNED, "shop.Orders.load:1 java.util.concurrent.Semaphore.acquire", 200);
    add(AFTER, "b", STATE_WAITING, "shop.Orders.save:1 java.util.concurrent.Semaphore.acquire", 200);
    assert_contains(compared(), "gone  waiting   Orders.load:1 > Semaphore.acquire  [a]\n");
}
END_TEST

START_TEST(states_are_ignored_if_only_one_side_has_them)
{
    add(BEFORE, "web-*", STATE_UNKNOWN, "shop.Stock.reserve", 800);
    add(AFTER, "web-*", STATE_BLOCKED, "shop.Stock.reserve:55", 300);
    add(AFTER, "web-*", STATE_RUNNING, "shop.Stock.reserve:57", 100);
    assert_contains(compared(), "\nnote: only one of the files has states");
    assert_contains(text, "   1.00     2.00    +1.00   +100%  unknown   Stock.reserve:55-57\n");
}
END_TEST

/* As in collapsed stacks, where the reader infers some waits from the frames. */
START_TEST(states_inferred_from_frames_do_not_count_as_recorded)
{
    add(BEFORE, "web-*", STATE_WAITING, "shop.Orders.load java.lang.Object.wait", 800);
    add(BEFORE, "web-*", STATE_UNKNOWN, "shop.Stock.reserve", 800);
    add(AFTER, "web-*", STATE_WAITING, "shop.Orders.load:3 java.lang.Object.wait", 200);
    add(AFTER, "web-*", STATE_BLOCKED, "shop.Stock.reserve:55", 200);
    assert_contains(compared(), "\nnote: only one of the files has states");
    ck_assert_ptr_null(strstr(text, "gone"));
}
END_TEST

START_TEST(the_page_leaves_out_locks_if_only_one_side_has_them)
{
    add(BEFORE, "web-*", STATE_BLOCKED, "shop.Stock.reserve:55", 800);
    add(AFTER, "web-*", STATE_UNKNOWN, "shop.Stock.reserve", 200);
    enter_scratch_directory();
    gzFile out = gzopen("page", "wbT");
    struct diff diff;
    ck_assert(diff_find(&diff, &comparison) && html_write_diff(&diff, out));
    diff_clear(&diff);
    gzclose(out);
    text = read_text("page");
    leave_scratch_directory();
    assert_contains(text, "{\"side\":0,\"ownerStack\":0,\"values\":{\"thread_pool\":2}}");
}
END_TEST

START_TEST(a_profile_with_a_timeline_has_states_even_if_some_are_unknown)
{
    add(BEFORE, "web-*", STATE_BLOCKED, "shop.Stock.reserve:55", 800);
    add(AFTER, "web-*", STATE_UNKNOWN, "[unknown]", 200);
    profile_begin_timeline(profiles[AFTER], 5);
    assert_contains(compared(), "gone  blocked   Stock.reserve:55 on Inventory\n");
}
END_TEST

START_TEST(notes_name_their_side)
{
    struct error err;
    ck_assert(profile_comment(profiles[AFTER], "jvm: 21", &err));
    ck_assert(profile_comment(profiles[AFTER], PROFILE_NOTE "some were missed", &err));
    assert_contains(compared(), "average threads.\nnote: after: some were missed\n\n");
}
END_TEST

START_TEST(nothing_to_compare)
{
    add(BEFORE, "web-*", STATE_WAITING, IDLE, 800);
    assert_contains(compared(), "\n\nNeither file has any such time.\n");
    add(AFTER, "web-*", STATE_RUNNING, "shop.Price.of:8", 1);
    assert_contains(compared(), "  0.000    0.005   +0.005     new  running   Price.of\n");
}
END_TEST

START_TEST(many_strange_names_fit_one_screen)
{
    for (int i = 0; i < 100; i++) {
        char name[400];
        snprintf(name, sizeof name, "%d\x1b[2J%%s\n%0300d", i, i);
        add(i % 2 ? AFTER : BEFORE, name, STATE_IO, name, 100000000);
    }
    comparison.sides[AFTER].name = "a\x1b\nb";
    int lines = 0;
    for (const char *line = compared(); *line; line = strchr(line, '\n') + 1, lines++)
        ck_assert_ptr_null(strstr(line, "..."));
    ck_assert_int_eq(lines, 30);
    ck_assert_ptr_null(strchr(text, '\x1b'));
    assert_contains(text, "94 other pools\n");
    assert_contains(text, "86 other causes\n");
}
END_TEST

START_TEST(every_failed_allocation_is_reported)
{
    add_a_fix();
    comparison.with_idle = _i;
    for (long n = 0, written = false; !written; n++) {
        gzFile out = gzopen("/dev/null", "wbT");
        struct diff diff;
        fail_allocation_after(n);
        written = diff_find(&diff, &comparison) && html_write_diff(&diff, out);
        ck_assert_msg(written != allocation_failed(), "with allocation %ld, written is %ld", n, written);
        diff_clear(&diff);
        gzclose(out);
    }
}
END_TEST

static Suite *diff_suite(void)
{
    TCase *tests = tcase_create("diff");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_fix_in_average_threads);
    tcase_add_test(tests, a_fix_per_request);
    tcase_add_test(tests, idle_time_counts_if_asked_for);
    tcase_add_loop_test(tests, without_a_duration_it_says_what_the_figures_are, 0, 2);
    tcase_add_test(tests, other_calls_and_states_do_not_match);
    tcase_add_test(tests, states_are_ignored_if_only_one_side_has_them);
    tcase_add_test(tests, states_inferred_from_frames_do_not_count_as_recorded);
    tcase_add_test(tests, the_page_leaves_out_locks_if_only_one_side_has_them);
    tcase_add_test(tests, a_profile_with_a_timeline_has_states_even_if_some_are_unknown);
    tcase_add_test(tests, notes_name_their_side);
    tcase_add_test(tests, nothing_to_compare);
    tcase_add_test(tests, many_strange_names_fit_one_screen);
    tcase_add_loop_test(tests, every_failed_allocation_is_reported, 0, 2);
    Suite *suite = suite_create("diff");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(diff_suite);
}
