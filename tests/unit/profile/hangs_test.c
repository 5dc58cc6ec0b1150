/* Deadlocks and stuck threads in a profile: their text, and what becomes of them when the profile changes. */
#include <stdlib.h>

#include "input/combine/combine.h"
#include "input/pools/rename.h"
#include "output/text/summary/summary.h"
#include "profile/merge.h"
#include "profile/model.h"
#include "profile/shrink.h"
#include "profile/time/window.h"
#include "tests/unit/support/recordings.h"

enum { TICKS = 1000 };

#define CYCLE                                                       \
    ": 2 threads, and 5 more behind them\n"                         \
    "  pay-1 waits in Bank.transfer:31 on Account, held by audit\n" \
    "  audit (outside the filter) waits in Bank.check:52 on Ledger, held by pay-1\n\n"
#define READERS ": 3 threads\n  web-2 and 2 more of web-* wait in Orders.load:45 10.0.0.7:5432\n\n"

static struct error err;

static struct profile *new_recording(size_t limit_bytes)
{
    struct profile *profile = new_profile(limit_bytes);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, TICKS * TICK_NS});
    profile_begin_timeline(profile, 10);
    const char *const pools[] = {"pay-*", "web-*"};
    for (int i = 0; i < COUNT_OF(pools); i++)
        profile_add_during(profile, &(struct profile_labels){.pool = pools[i], .state = STATE_RUNNING},
                           push_frames(profile, "shop.Main.work:1"), TICKS, (struct tick_range){0, TICKS});
    return profile;
}

static void add_deadlock(struct profile *profile, int64_t first_tick, int64_t end_tick)
{
    struct hang_row rows[] = {
        {.thread = "pay-1", .pool = "pay-*", .lock = "shop.Account", .owner = "audit"},
        {.thread = "audit", .pool = "audit", .lock = "shop.Ledger", .owner = "pay-1", .is_outside = true},
    };
    rows[0].stack = push_frames(profile, "shop.Bank.transfer:31");
    rows[1].stack = push_frames(profile, "shop.Bank.check:52");
    for (int i = 0; i < COUNT_OF(rows); i++) {
        rows[i].threads = 1;
        rows[i].state = STATE_BLOCKED;
        rows[i].wait = HANG_WAIT_LOCK;
    }
    profile_add_hang(profile, &(struct hang){.id = 1,
                                             .kind = HANG_DEADLOCK,
                                             .first_tick = first_tick,
                                             .end_tick = end_tick,
                                             .may_be_older = first_tick == 0,
                                             .is_open = end_tick == TICKS,
                                             .threads = 2,
                                             .held_up = 5,
                                             .row_count = 2,
                                             .rows = rows});
}

static void add_stuck(struct profile *profile, uint64_t id, int64_t first_tick, int64_t end_tick)
{
    struct hang_row row = {.thread = "web-2",
                           .pool = "web-*",
                           .peer = "10.0.0.7:5432",
                           .threads = 3,
                           .stack = push_frames(profile, "shop.Orders.load:45"),
                           .state = STATE_IO};
    profile_add_hang(profile, &(struct hang){.id = id,
                                             .first_tick = first_tick,
                                             .end_tick = end_tick,
                                             .is_open = end_tick == TICKS,
                                             .was_idle = true,
                                             .threads = 3,
                                             .row_count = 1,
                                             .rows = &row});
}

static struct profile *recording_with_both(void)
{
    struct profile *profile = new_recording(1 << 20);
    add_stuck(profile, 2, 100, 700);
    add_deadlock(profile, 0, TICKS);
    return profile;
}

/* Frees the profile. `absent` may be NULL. */
static void expect_summary(struct profile *profile, const char *part, const char *absent)
{
    char *text = summary_text(profile);
    assert_contains(text, part);
    ck_assert_msg(!absent || !strstr(text, absent), "%s", text);
    free(text);
    profile_free(profile);
}

static void expect_both(struct profile *profile)
{
    char *text = summary_text(profile);
    const char *first = "DEADLOCK for at least 10.0 s, already there when the recording began" CYCLE;
    ck_assert_msg(strncmp(text, first, strlen(first)) == 0, "%s", text);
    free(text);
    expect_summary(profile, "\nSTUCK for 6.0 s, since 1.0 s (22:13:21.0 UTC), ended at 7.0 s" READERS, NULL);
}

static struct profile *select_from_file(struct selection selection)
{
    selection.interval_ns = TICK_NS;
    size_t notes = 0;
    struct profile *profile = combine_files((const char *[]){"a.pb.gz"}, 1, &selection, &notes, &err);
    ck_assert_msg(profile, "%s", err.message);
    return profile;
}

START_TEST(they_survive_copies_files_and_shrinking)
{
    struct profile *profile = recording_with_both();
    expect_both(profile_copy(profile, &err));
    save(profile, "a.pb.gz");
    expect_both(load("a.pb.gz"));
    profile_free(profile);

    profile = new_recording(1 << 20);
    uint32_t unused = STACK_ROOT;
    for (int i = 0; i < 5000; i++)
        unused = push_function(profile, unused, "shop.Main.recurse");
    add_stuck(profile, 2, 100, 700);
    add_deadlock(profile, 0, TICKS);
    ck_assert(profile_shrink(&profile, 64 << 10, false));
    expect_both(profile);
}
END_TEST

START_TEST(a_window_has_only_those_that_overlap_it)
{
    struct profile *profile = new_recording(1 << 20);
    add_stuck(profile, 2, 0, 600);
    add_deadlock(profile, 700, TICKS);
    save(profile, "a.pb.gz");
    ck_assert(profile_keep_last(profile, 400, &err));
    expect_summary(profile, "DEADLOCK for 3.0 s, since 1.0 s (22:13:27.0 UTC)" CYCLE, "STUCK");

    struct selection early = {.from = {TIME_OFFSET, 2 * NS_PER_S}, .to = {TIME_OFFSET, 5 * NS_PER_S}};
    expect_summary(select_from_file(early), "STUCK for 5.0 s, already there when the recording began" READERS,
                   "DEADLOCK");
}
END_TEST

START_TEST(the_parts_of_one_deadlock_are_joined)
{
    struct profile *whole = new_recording(1 << 20);
    add_deadlock(whole, 400, TICKS);
    struct profile *next = new_recording(1 << 20);
    add_deadlock(next, 400 - TICKS, 250);
    ck_assert(profile_merge(whole, next, &(struct merge){.offset = TICKS}, &err));
    profile_free(next);
    profile_set_times(whole, &(struct profile_times){TICK_NS, START_NS, 2 * TICK_NS * TICKS});
    ck_assert_uint_eq(whole->hangs.count, 1);
    expect_summary(whole, "DEADLOCK for 8.5 s, since 4.0 s (22:13:24.0 UTC), ended at 12.5 s" CYCLE, NULL);
}
END_TEST

static char *new_name(const void *context, const char *thread, const char *pool)
{
    (void)thread;
    (void)pool;
    return strdup(context);
}

START_TEST(filters_and_new_names_of_pools_apply)
{
    struct profile *profile = recording_with_both();
    save(profile, "a.pb.gz");
    ck_assert(pools_rename(&profile, &(struct pool_renamer){"shop", new_name}, &err));
    expect_summary(profile, "web-2 and 2 more of shop wait", NULL);
    expect_summary(select_from_file((struct selection){.states = 1U << STATE_BLOCKED}), CYCLE, "STUCK");
}
END_TEST

START_TEST(a_slow_call_in_a_long_recording_is_not_stuck)
{
    struct profile *profile = recording_with_both();
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, 6 * TICK_NS * TICKS});
    expect_summary(profile, "last seen at 10.0 s", "STUCK");
}
END_TEST

#define WORKER "java.util.concurrent.ThreadPoolExecutor.runWorker:1 "

static const struct {
    const char *frames;
    enum hang_wait wait;
    unsigned evidence;
    bool is_stuck;
} lone_waits[] = {
    {"shop.Feed.listen:7", HANG_WAIT_OTHER, 0, false},
    {"shop.Feed.listen:7", HANG_WAIT_THREAD, 0, false},
    {WORKER "shop.Feed.listen:7", HANG_WAIT_OTHER, POOL_IN_FIRST_TASK, false},
    {WORKER "shop.Feed.eventLoop:3 shop.Feed.listen:7", HANG_WAIT_OTHER, POOL_FINISHED_TASKS, false},
    {WORKER "shop.Feed.listen:7", HANG_WAIT_OTHER, POOL_FINISHED_TASKS, true},
    {"jakarta.servlet.http.HttpServlet.service:1 shop.Feed.listen:7", HANG_WAIT_OTHER, 0, true},
    {"shop.Feed.listen:7", HANG_WAIT_LOCK, 0, true},
    {"shop.Feed.listen:7", HANG_WAIT_CONNECTION, 0, true},
};

START_TEST(a_wait_is_stuck_only_if_it_is_meant_to_end)
{
    struct profile *profile = new_recording(1 << 20);
    profile_add_evidence(profile, "web-*", lone_waits[_i].evidence);
    struct hang_row row = {.thread = "web-2",
                           .pool = "web-*",
                           .threads = 1,
                           .stack = push_frames(profile, lone_waits[_i].frames),
                           .state = STATE_WAITING,
                           .wait = lone_waits[_i].wait};
    profile_add_hang(profile, &(struct hang){.end_tick = TICKS, .threads = 1, .row_count = 1, .rows = &row});
    if (lone_waits[_i].is_stuck)
        expect_summary(profile, "STUCK for 10.0 s", "Long wait");
    else
        expect_summary(profile, ": 1 thread; it may be meant to wait for ever\n  web-2 waits in", "STUCK");
}
END_TEST

START_TEST(the_main_causes_have_rows_however_many_lines_the_hangs_take)
{
    struct profile *profile = new_recording(1 << 20);
    profile_add_during(profile, &(struct profile_labels){.pool = "web-*", .state = STATE_RUNNING},
                       push_frames(profile, "shop.Report.render:9"), TICKS, (struct tick_range){0, TICKS});
    struct hang_row rows[MAX_HANG_ROWS];
    for (int i = 0; i < MAX_HANG_ROWS; i++)
        rows[i] = (struct hang_row){.thread = "pay-1",
                                    .pool = "pay-*",
                                    .threads = 1,
                                    .stack = push_frames(profile, "shop.Bank.transfer:31"),
                                    .state = STATE_BLOCKED};
    struct hang hang = {.kind = HANG_DEADLOCK,
                        .end_tick = TICKS,
                        .threads = MAX_HANG_ROWS,
                        .row_count = MAX_HANG_ROWS,
                        .rows = rows};
    for (hang.id = 1; hang.id <= 3; hang.id++)
        profile_add_hang(profile, &hang);
    expect_summary(profile, "Report.render", "other cause");
}
END_TEST

START_TEST(the_longest_are_kept_within_the_limit)
{
    const size_t limits[] = {1 << 20, 16 << 10};
    struct profile *profile = new_recording(limits[_i]);
    add_deadlock(profile, 0, 1);
    for (int64_t length = 2; length <= TICKS; length++)
        add_stuck(profile, (uint64_t)length, 0, length);
    ck_assert_uint_le(profile->hangs.count, MAX_HANGS);
    ck_assert_uint_le(profile_totals(profile).bytes, limits[_i]);
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(profile, &cursor, &hang);)
        ck_assert(hang.kind == HANG_DEADLOCK || hang_ticks(&hang) > TICKS - MAX_HANGS);
    expect_summary(profile_copy(profile, &err), CYCLE, NULL);
    expect_summary(profile, "STUCK for 10.0 s", "STUCK for 9");
}
END_TEST

static Suite *hangs_suite(void)
{
    Suite *suite = suite_create("hangs");
    TCase *tests = tcase_create("hangs");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, they_survive_copies_files_and_shrinking);
    tcase_add_test(tests, a_window_has_only_those_that_overlap_it);
    tcase_add_test(tests, the_parts_of_one_deadlock_are_joined);
    tcase_add_test(tests, filters_and_new_names_of_pools_apply);
    tcase_add_test(tests, a_slow_call_in_a_long_recording_is_not_stuck);
    tcase_add_loop_test(tests, a_wait_is_stuck_only_if_it_is_meant_to_end, 0, COUNT_OF(lone_waits));
    tcase_add_test(tests, the_main_causes_have_rows_however_many_lines_the_hangs_take);
    tcase_add_loop_test(tests, the_longest_are_kept_within_the_limit, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(hangs_suite);
}
