/* A stall at a time that only the workload knows. */
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/suites.h"

enum {
    WORKERS = 20,
    INTERVAL_MS = 10,
    WINDOW_MS = 400,
    DAY_MS = 86400000,
    /* The allowed error: one bucket, the rounding to a tenth of a second, and the workers' time to reach or
       leave the lock. */
    EDGE_MS = 250,
};

/* Parses a figure such as "12.3". */
static int64_t tenths_at(const char **cursor)
{
    int64_t whole = next_number(cursor);
    ++*cursor;
    return 10 * whole + next_number(cursor);
}

static int64_t tenths_after(const char *text, const char *label)
{
    expect_in(text, label);
    const char *cursor = strstr(text, label) + strlen(label);
    return tenths_at(&cursor);
}

/* How much later than unix_ms the time of day in "(14:03:32.3 UTC)" is. */
static int64_t ms_after(const char *text, int64_t unix_ms)
{
    const char *cursor = strchr(text, '(') + 1;
    int64_t minutes = 60 * next_number(&cursor);
    cursor++;
    minutes += next_number(&cursor);
    cursor++;
    int64_t of_day_ms = minutes * 60000 + tenths_at(&cursor) * 100;
    return (of_day_ms - unix_ms % DAY_MS + DAY_MS + DAY_MS / 2) % DAY_MS - DAY_MS / 2;
}

static void expect_near(const char *what, int64_t error_ms, int64_t tolerance_ms, const char *summary)
{
    printf("timeline: %s is off by %lld ms, of %lld allowed\n", what, (long long)error_ms,
           (long long)tolerance_ms);
    fflush(stdout);
    ck_assert_msg(llabs(error_ms) <= tolerance_ms, "%s is wrong in\n%.2500s", what, summary);
}

/* Every worker is there throughout, to one interval at each end. part is NULL for anywhere. */
static void expect_window(int64_t from_ms, const char *part)
{
    run("'%s/wallprof' report a.pb.gz --from %lldms --to %lldms -o window.collapsed", test_env.build,
        (long long)from_ms, (long long)from_ms + WINDOW_MS);
    int64_t ticks = ticks_of(folded_read("window.collapsed", INTERVAL_MS), "web-*", part);
    printf("timeline: the window from %lld ms has %lld ticks, of %d due\n", (long long)from_ms,
           (long long)ticks, WORKERS * WINDOW_MS / INTERVAL_MS);
    fflush(stdout);
    ck_assert_int_le(llabs(ticks - WORKERS * WINDOW_MS / INTERVAL_MS), 2 * WORKERS);
}

START_TEST(a_planted_stall_is_found)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Stall.work %d", WORKERS);
    attach(jvm, "filter=^web-,file=a.txt,file=a.pb.gz");
    struct moment start = jvm->last;
    int64_t to_unix_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns();
    const char *truth = jvm_call(jvm, "Stall.once");
    int64_t began_ms = next_number(&truth);
    int64_t ended_ms = next_number(&truth);
    attach(jvm, "stop");
    jvm_finish(jvm);

    const char *summary = read_file("a.txt");
    ck_assert_msg(count_in(summary, "SPIKE") == 1, "%.2500s", summary);
    const char *spike = strstr(summary, "SPIKE");
    spike = text_of("%.*s", (int)(strstr(spike, "\n\n") - spike), spike);
    expect_in(spike, text_of(": %d.0 threads of web-*, usually 0.0\n", WORKERS));
    expect_in(spike, "blocked   Stall.reserve:");
    expect_in(spike, "held by reloader-* (outside the filter) in Stall.reload:");
    int64_t start_ms = (start.before_ns / 2 + start.after_ns / 2 + to_unix_ns) / NS_PER_MS;
    int64_t doubt_ms = (start.after_ns - start.before_ns) / 2 / NS_PER_MS;
    int64_t offset_ms = 100 * tenths_after(spike, "SPIKE at ");
    expect_near("the offset", start_ms + offset_ms - began_ms, EDGE_MS + doubt_ms, summary);
    expect_near("the clock time", ms_after(spike, began_ms), EDGE_MS, summary);
    expect_near("the length", 100 * tenths_after(spike, " for ") - (ended_ms - began_ms), EDGE_MS, summary);

    expect_window(200, NULL);
    for (int i = 1; i <= 3; i++)
        expect_window(offset_ms + i * WINDOW_MS, ";Stall.reserve;");
    expect_in(run("'%s/wallprof' report a.pb.gz", test_env.build), spike);
}
END_TEST

Suite *timeline_suite(void)
{
    Suite *suite = suite_create("timeline");
    add_test(suite, a_planted_stall_is_found);
    return suite;
}
