/* A comparison shows hangs, queues, pauses and root causes, and says what a side cannot tell. */
#include <stdlib.h>

#include "output/json/diff_json.h"
#include "output/text/diff_text.h"
#include "profile/pause_figures.h"
#include "profile/queue_figures.h"
#include "tests/unit/support/recordings.h"

enum { TICKS = 1000, DURATION_US = TICKS * (TICK_NS / 1000) };

#define ALWAYS ((struct tick_range){0, TICKS})

static struct profile *profiles[SIDES];
static char *text;
static char json[1 << 16];

static void begin(void)
{
    enter_scratch_directory();
    for (enum side side = BEFORE; side < SIDES; side++) {
        profiles[side] = new_profile(8 << 20);
        profile_set_times(profiles[side], &(struct profile_times){TICK_NS, START_NS, TICKS * TICK_NS});
        profile_begin_timeline(profiles[side], 10);
        profile_add_during(profiles[side], &(struct profile_labels){.pool = "web-*", .state = STATE_RUNNING},
                           push_frames(profiles[side], "shop.Main.work:1"), TICKS, ALWAYS);
    }
}

static void end(void)
{
    profile_free(profiles[BEFORE]);
    profile_free(profiles[AFTER]);
    free(text);
    leave_scratch_directory();
}

static void compare(void)
{
    struct diff diff;
    struct comparison comparison = {.sides = {{"a", profiles[BEFORE], 0}, {"b", profiles[AFTER], 0}}};
    ck_assert(diff_find(&diff, &comparison));
    text = diff_text(&diff);
    gzFile file = gzopen("a.json", "wT");
    ck_assert(diff_json_write(&diff, file));
    gzclose(file);
    file = gzopen("a.json", "r");
    json[gzread(file, json, sizeof json - 1)] = '\0';
    gzclose(file);
    diff_clear(&diff);
}

/* owner_frames is NULL for a wait whose owner is not known. */
static void add_wait(enum side side, const char *owner_frames, uint64_t threads)
{
    struct profile_labels labels = {.pool = "web-*", .state = STATE_BLOCKED, .lock.type = "shop.Stock"};
    if (owner_frames) {
        labels.lock.owner_pool = "cron-*";
        labels.lock.owner_state = STATE_SLEEPING;
        labels.lock.owner_stack = push_frames(profiles[side], owner_frames);
    }
    profile_add_during(profiles[side], &labels, push_frames(profiles[side], "shop.Stock.reserve:55"),
                       threads * TICKS, ALWAYS);
}

START_TEST(root_causes_are_matched_although_their_lines_moved)
{
    add_wait(BEFORE, "shop.Export.run:20", 8);
    add_wait(BEFORE, "shop.Config.reload:80", 3);
    add_wait(AFTER, "shop.Export.run:24", 2);
    compare();
    assert_contains(text, " BEFORE    AFTER   CHANGE          ROOT CAUSE  (the time that waits for it)\n"
                          "   8.00     2.00    -6.00    -75%  cron-* in Export.run:24\n"
                          "   3.00     0.00    -3.00    gone  cron-* in Config.reload:80\n");
    assert_contains(strstr(json, "\"root_causes\""), "\"change_threads\": -6");
}
END_TEST

START_TEST(a_root_cause_is_not_gone_if_owners_are_missing)
{
    add_wait(BEFORE, "shop.Export.run:20", 8);
    add_wait(AFTER, NULL, 8);
    compare();
    assert_contains(text, "   8.00        ?        ?          cron-* in Export.run:20\n");
    assert_contains(strstr(json, "\"root_causes\""), "\"after_threads\": null");
}
END_TEST

static void add_figure(enum side side, struct figure_key key, uint64_t count, uint64_t sum, uint64_t max)
{
    profile_add_figure(profiles[side], &key, (struct figure){.count = count, .sum = sum, .max = max}, ALWAYS);
}

static void add_queue(enum side side, uint64_t limit, uint64_t length, uint64_t tasks)
{
    add_figure(side, queue_figure_key(QUEUE_LIMIT, "web-*"), DURATION_US, limit * DURATION_US, limit);
    add_figure(side, queue_figure_key(QUEUE_LENGTH, "web-*"), DURATION_US, length * DURATION_US, length);
    add_figure(side, queue_figure_key(QUEUE_TASKS, "web-*"), DURATION_US, tasks, 0);
    add_figure(side, queue_figure_key(QUEUE_WAIT, "web-*"), tasks, length * DURATION_US, 0);
}

START_TEST(queues_pauses_and_deadlocks_are_shown_for_each_side)
{
    add_queue(BEFORE, 4, 100, 500);
    add_queue(AFTER, 8, 2, 1000);
    add_figure(AFTER, (struct figure_key){FIGURE_PAUSES_WATCHED, WATCHED_ALL, NULL}, 1, TICKS * TICK_NS, 0);
    add_figure(AFTER, (struct figure_key){FIGURE_PAUSES, "full GC", NULL}, 1, 2 * NS_PER_S, 2 * NS_PER_S);
    struct hang_row row = {.thread = "web-1",
                           .pool = "web-*",
                           .threads = 2,
                           .stack = push_frames(profiles[BEFORE], "shop.Bank.transfer:31")};
    profile_add_hang(
        profiles[BEFORE],
        &(struct hang){.kind = HANG_DEADLOCK, .end_tick = TICKS, .threads = 2, .row_count = 1, .rows = &row});
    compare();
    assert_contains(text, "  queued 100 -> 2.0, wait 2000 ms -> 20 ms, tasks/s 50 -> 100, limit 4 -> 8\n");
    assert_contains(text, "\nJVM pauses: ? -> 20.0% of the time, longest ? -> 2.0 s (after: full GC)\n");
    assert_contains(text, "\nbefore: DEADLOCK for 10.0 s: 2 threads, such as web-1 in Bank.transfer:31\n\n");
    assert_contains(json, "\"where\": \"Bank.transfer:31\"");
    assert_contains(strstr(json, "\"after\""), "\"longest_ms\": 2000");
    assert_contains(strstr(json, "\"queue_after\""), "\"queue_wait_ms\": 20");
}
END_TEST

static Suite *diff_waits_suite(void)
{
    Suite *suite = suite_create("diff_waits");
    TCase *tests = tcase_create("diff_waits");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, root_causes_are_matched_although_their_lines_moved);
    tcase_add_test(tests, a_root_cause_is_not_gone_if_owners_are_missing);
    tcase_add_test(tests, queues_pauses_and_deadlocks_are_shown_for_each_side);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(diff_waits_suite);
}
