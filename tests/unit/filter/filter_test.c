#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "filter/name_filter.h"
#include "filter/pool_namer.h"
#include "filter/thread_set.h"
#include "tests/unit/support/fixtures.h"

static struct error err;

static const struct {
    const char *filter;
    const char *skip;
    const char *name;
    enum match_result verdict;
} match_cases[] = {
    {NULL, NULL, "", MATCH_YES},
    {"-exec-", NULL, "http-nio-8080-exec-12", MATCH_YES},
    {"^exec", NULL, "http-nio-8080-exec-12", MATCH_NO},
    {"exec", "-12$", "http-nio-8080-exec-12", MATCH_NO},
    {"exec", "-12$", "http-nio-8080-exec-1", MATCH_YES},
    {NULL, "^GC", "GC Thread#0", MATCH_NO},
    {"^w-.$", NULL, "w-\xf0\x9f\x98\x80", MATCH_YES},
    {"(a)(b)(c)", NULL, "abc", MATCH_YES},
    {NULL, "(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", MATCH_UNDECIDED},
};

START_TEST(names_are_matched)
{
    struct name_filter *filter = name_filter_new(match_cases[_i].filter, match_cases[_i].skip, &err);
    ck_assert_int_eq(name_filter_match(filter, match_cases[_i].name), match_cases[_i].verdict);
    name_filter_free(filter);
}
END_TEST

/* Each pattern is tried on a name of that many a's and then "!b". */
static const struct {
    const char *pattern;
    size_t length;
} runaways[] = {
    {"(a+)+$", 40},
    {"(a+)+$", 100000},
    {"(*LIMIT_MATCH=4000000000)(*LIMIT_HEAP=4000000)(*NO_START_OPT)(a|aa)+$", 100000},
    {"a?a?a?a?a?a?a?a?a?a?a{10}b", 100000}, /* few steps at each position, but many positions */
    {"a*+[bc]", 100000},                    /* no backtracking, but each step scans far */
    {"a{60000}[bc]", 100000},
    {"((?1)?a)*b$[xy]", 1000},
};

/* In a virtual machine, a thread's CPU clock can run on while the host has the CPU. That only adds time, so
 * the best of many tries counts. */
enum { TRIES = 100 };

START_TEST(a_runaway_regex_gives_up_soon)
{
    struct name_filter *filter = name_filter_new(runaways[_i].pattern, NULL, &err);
    char *name = repeated("a", runaways[_i].length, "!b");
    const int64_t soon_ns = 15 * NS_PER_MS; /* leaves time for a sanitizer's page faults */
    int64_t spent_ns = INT64_MAX;
    for (int i = 0; i < TRIES && spent_ns >= soon_ns; i++) {
        int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        enum match_result verdict = name_filter_match(filter, name);
        spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        ck_assert_int_eq(verdict, MATCH_UNDECIDED);
    }
    ck_assert_int_lt(spent_ns, soon_ns);
    free(name);
    name_filter_free(filter);
}
END_TEST

START_TEST(a_long_name_is_still_matched)
{
    struct name_filter *filter = name_filter_new("-exec-\\d+$", NULL, &err);
    char *name = repeated("a", 20000, "-exec-1");
    enum match_result verdict = MATCH_UNDECIDED;
    for (int i = 0; i < TRIES && verdict == MATCH_UNDECIDED; i++)
        verdict = name_filter_match(filter, name);
    ck_assert_int_eq(verdict, MATCH_YES);
    free(name);
    name_filter_free(filter);
}
END_TEST

static const struct {
    const char *group;
    const char *thread;
    const char *pool;
} pool_cases[] = {
    {NULL, "http-nio-8080-exec-12", "http-nio-8080-exec-*"},
    {NULL, "C2 CompilerThread", "C* CompilerThread"},
    {NULL, "main", "main"},
    {NULL, "123", "*"},
    {NULL, "", ""},
    {"^(\\w+)-(\\w+)", "http-nio-8080", "http"},
    {"^(db)-", "web-7", "web-*"},
    {"^(db)?web", "web-7", "web-*"},
    {"^(db)|(web)", "web-7", "web-*"},
    {"^(x*)", "web-7", "web-*"},
    {"(z+)+$", "zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz7", "zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz*"},
};

START_TEST(pools_are_named)
{
    struct pool_namer *namer = pool_namer_new(pool_cases[_i].group, &err);
    char *pool = pool_namer_name(namer, pool_cases[_i].thread);
    ck_assert_str_eq(pool, pool_cases[_i].pool);
    free(pool);
    pool_namer_free(namer);
}
END_TEST

static const struct {
    const char *glob;
    const char *regex;
} globs[] = {{"*-exec-*", "-exec-"}, {"*.io-?", "\\.io-.$"}, {"?a*b*", "^.a.*b"}, {"*", ".*"}};

START_TEST(a_glob_is_translated_in_the_error)
{
    ck_assert_ptr_null(name_filter_new(globs[_i].glob, NULL, &err));
    assert_contains(err.message, "at offset 0; it looks like a glob");
    ck_assert_str_eq(strrchr(err.message, ' ') + 1, globs[_i].regex);
}
END_TEST

static _Atomic bool filter_is_added;

static void *add_slow_filter(void *set)
{
    ck_assert_int_eq(thread_set_add_filter(set, "^quick|(.*)*(.*)*\\d-x", NULL, &err), 0);
    filter_is_added = true;
    return NULL;
}

/* Each slow name takes the regex its limit of 1 ms. A count between none and all shows that a start went
 * through while the filter was being applied. */
START_TEST(threads_start_while_a_filter_is_added)
{
    enum { EACH = 300, STARTER = 10000 };
    struct thread_set *set = thread_set_new(NULL, &err);
    for (uintptr_t id = 1; id <= 2 * (uintptr_t)EACH; id++)
        thread_set_name(set, id, 1, id % 2 ? "quick" : "a-name-that-takes-the-regex-very-long-x");
    pthread_t adder;
    ck_assert_int_eq(pthread_create(&adder, NULL, add_slow_filter, set), 0);
    bool started_meanwhile = false;
    while (!filter_is_added && !started_meanwhile) {
        thread_set_name(set, STARTER, 1, "s");
        thread_set_end(set, STARTER);
        size_t matching = thread_set_counts(set, 0).matching;
        started_meanwhile = matching > 0 && matching < EACH;
    }
    thread_set_name(set, 2 * (uintptr_t)EACH - 1, 1, "s"); /* was quick */
    thread_set_name(set, 2 * (uintptr_t)EACH, 1, "quick");
    pthread_join(adder, NULL);
    ck_assert(started_meanwhile);
    ck_assert_uint_eq(thread_set_counts(set, 0).matching, EACH);
    thread_set_free(set);
}
END_TEST

static Suite *filter_suite(void)
{
    TCase *tests = tcase_create("filter");
    tcase_add_loop_test(tests, names_are_matched, 0, COUNT_OF(match_cases));
    tcase_add_loop_test(tests, a_runaway_regex_gives_up_soon, 0, COUNT_OF(runaways));
    tcase_add_test(tests, a_long_name_is_still_matched);
    tcase_add_loop_test(tests, pools_are_named, 0, COUNT_OF(pool_cases));
    tcase_add_loop_test(tests, a_glob_is_translated_in_the_error, 0, COUNT_OF(globs));
    tcase_add_test(tests, threads_start_while_a_filter_is_added);
    Suite *suite = suite_create("filter");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(filter_suite);
}
