/* Tomcat, HikariCP and H2 with planted causes, profiled by attach: the summary must give the answer. */
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/suites.h"

enum { WORKERS = 100, REPORTERS = 2, INTERVAL_MS = 2, LOAD_MS = 5000 };

#define ALLOWED_POINTS 1.0
#define FIGURES "[0-9.]+% +<?[0-9.]+ +"
#define LINE ":[0-9-]+"

/* Named as in java-test/servers/Cause.java. */
static const struct cause {
    const char *name;
    const char *state;
    const char *method;
    const char *rest;  /* a regex for the rest of WHERE */
    const char *owner; /* a regex for the line below; may be NULL */
} causes[] = {
    {"CONNECTION", "waiting", "Orders.load", LINE " > HikariDataSource.getConnection", NULL},
    {"QUERY", "running", "Orders.query", ".* > [A-Za-z]*PreparedStatement.executeQuery", NULL},
    {"MONITOR", "blocked", "Orders.reserve", LINE " on (Orders.)?Inventory",
     "held by sched-[*1] \\(outside the filter\\) in Orders.restock" LINE " > socket read"},
    {"LOCK", "waiting", "Orders.book", LINE " .*on ReentrantLock",
     "held by http-exec-\\* in Orders.flush" LINE " > Thread.sleep"},
    {"LOCKED_SLEEP", "sleeping", "Orders.flush", LINE " > Thread.sleep", NULL},
    {"DOWNSTREAM", "io", "Orders.quote", LINE " > socket read", NULL},
    {"SLEEP", "sleeping", "Orders.backOff", LINE " > Thread.sleep", NULL},
    {"COMPUTE", "running", "Orders.price", "[: ]", NULL},
    {"TAKE", "waiting", "Orders.confirm", LINE " > LinkedBlockingQueue.take", NULL},
};

/* The summary from the start of the first line that matches, or NULL. */
static const char *seek_line(const char *summary, const char *pattern)
{
    regex_t regex;
    regmatch_t match;
    ck_assert_int_eq(regcomp(&regex, text_of("^ *%s", pattern), REG_EXTENDED | REG_NEWLINE), 0);
    bool found = regexec(&regex, summary, 1, &match, 0) == 0;
    regfree(&regex);
    return found ? summary + match.rm_so : NULL;
}

static const char *find_line(const char *summary, const char *pattern)
{
    const char *line = seek_line(summary, pattern);
    if (!line)
        ck_abort_msg("no line is like %s in\n%.3000s", pattern, summary);
    return line;
}

/* A cause's own clock runs on through the JVM's pauses, and a wait for a carrier. Each has a row of its own.
 */
static double share_in(const char *summary, const struct cause *cause, const char *state)
{
    const char *row = seek_line(summary, text_of("%s%s +%s[: ]", FIGURES, state, cause->method));
    return row ? strtod(row, NULL) : 0;
}

static double outside(double value, double one_end, double other_end)
{
    return value - fmin(fmax(value, fmin(one_end, other_end)), fmax(one_end, other_end));
}

static double percent(int64_t part_ns, int64_t whole_ns)
{
    return 100 * (double)part_ns / (double)whole_ns;
}

/* The minimum of part goes with that of busy: both grow with the recording's length, if at all. */
static void expect_cause(const char *summary, const struct cause *cause, struct range part, struct range busy)
{
    const char *row =
        find_line(summary, text_of("%s%s +%s%s", FIGURES, cause->state, cause->method, cause->rest));
    double shortest = percent(part.min_ns, busy.min_ns);
    double longest = percent(part.max_ns, busy.max_ns);
    double paused = share_in(summary, cause, "paused") + share_in(summary, cause, "ready");
    ck_assert_msg(paused < strtod(row, NULL), "%s is mostly paused in\n%.3000s", cause->name, summary);
    double error = outside(strtod(row, NULL) + paused, shortest, longest);
    double samples = (double)busy.min_ns / (double)(INTERVAL_MS * NS_PER_MS);
    double five_errors = 5 * sqrt(shortest * (100 - shortest) / samples);
    printf("  %-12s %5.2f%% to %5.2f%%, off by %+5.2f points; five standard errors are %.2f\n", cause->name,
           fmin(shortest, longest), fmax(shortest, longest), error, five_errors);
    fflush(stdout);
    ck_assert_msg(fabs(error) <= ALLOWED_POINTS, "%s is off by %+.2f points in\n%.3000s", cause->name, error,
                  summary);
    if (cause->owner) {
        const char *below = strchr(row, '\n') + 1;
        ck_assert_msg(find_line(below, text_of("([0-9]+%% )?%s", cause->owner)) == below,
                      "%s has another owner in\n%.3000s", cause->name, summary);
    }
}

/* Returns the rest of the pool's line, from its busy percentage on. */
static char *expect_pool(const char *summary, const char *pool, int threads, struct range busy,
                         struct range length)
{
    char *cursor = text_of("%s", find_line(summary, text_of("%s-\\* +[0-9]", pool)));
    cursor[strcspn(cursor, "\n")] = '\0';
    cursor = strchr(cursor, '*') + 1;
    ck_assert_msg(strtod(cursor, &cursor) == threads, "%s has not %d threads in\n%.3000s", pool, threads,
                  summary);
    double error = outside(strtod(cursor, &cursor), (double)busy.min_ns / (double)length.min_ns,
                           (double)busy.max_ns / (double)length.max_ns);
    printf("  %-13s busy off by %+.2f threads\n", pool, error);
    fflush(stdout);
    ck_assert_msg(fabs(error) <= threads * ALLOWED_POINTS / 100,
                  "%s is off by %+.2f busy threads in\n%.3000s", pool, error, summary);
    return cursor;
}

static struct range timed(struct jvm *jvm, const char *cause)
{
    int64_t ns = jvm_number(jvm, text_of("Cause.nanos %s", cause));
    return (struct range){ns, ns};
}

START_TEST(the_summary_finds_each_planted_cause)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Store.start %d", WORKERS);
    jvm_call(jvm, "Reports.start %d", REPORTERS);

    attach(jvm, "filter=-exec-|^report,interval=%dms,top=20,file=a.txt", INTERVAL_MS);
    struct moment start = jvm->last;
    jvm_call(jvm, "Store.load %d", LOAD_MS * test_env.scale);
    attach(jvm, "stop");
    struct range length = time_between(start, jvm->last);
    const char *summary = read_file("a.txt");
    transcribe("%s", summary);

    struct range requests = timed(jvm, "BUSY");
    struct range reports = {REPORTERS * length.min_ns, REPORTERS * length.max_ns};
    struct range busy = {requests.min_ns + reports.min_ns, requests.max_ns + reports.max_ns};
    expect_not_in(expect_pool(summary, "http-exec", WORKERS, requests, length), "saturated");
    expect_in(expect_pool(summary, "report-worker", REPORTERS, reports, length), "100%  saturated");
    for (int i = 0; i < COUNT_OF(causes); i++)
        expect_cause(summary, &causes[i], timed(jvm, causes[i].name), busy);
    const struct cause report = {"REPORT", "sleeping", "Reports.render",
                                 LINE " > Thread.sleep +.report-worker", NULL};
    expect_cause(summary, &report, reports, busy);

    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
}
END_TEST

START_TEST(the_same_with_virtual_threads)
{
    /* Enough carriers for those that a monitor pins before JDK 24, and for those that compute. */
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Djdk.virtualThreadScheduler.parallelism=16"});
    jvm_call(jvm, "Store.startVirtual");
    attach(jvm, "filter=-virt-,group=(virt-),interval=%dms,top=20,file=a.txt", INTERVAL_MS);
    jvm_call(jvm, "Store.load %d", LOAD_MS * test_env.scale);
    attach(jvm, "stop");
    const char *summary = read_file("a.txt");
    transcribe("%s", summary);

    for (int i = 0; i < COUNT_OF(causes); i++) {
        struct cause cause = causes[i];
        if (strcmp(cause.name, "MONITOR") == 0 && test_env.jdk_version < 24)
            cause.state = "pinned";
        if (strcmp(cause.name, "LOCK") == 0)
            cause.owner = "held by virt- in Orders.flush" LINE " > Thread.sleep";
        expect_cause(summary, &cause, timed(jvm, cause.name), timed(jvm, "BUSY"));
    }
    jvm_call(jvm, "Console.exit 0");
    jvm_expect_exit(jvm, 0);
}
END_TEST

Suite *tomcat_suite(void)
{
    Suite *suite = suite_create("tomcat");
    if (test_env.jdk_version >= 11)
        add_exclusive_test(suite, the_summary_finds_each_planted_cause, 1);
    if (test_env.jdk_version >= 21)
        add_exclusive_test(suite, the_same_with_virtual_threads, 1);
    return suite;
}
