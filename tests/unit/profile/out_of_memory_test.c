/* Fails the Nth allocation of each operation, for every N. ASan finds what a failure leaks. */
#include <stdlib.h>

#include "filter/name_filter.h"
#include "options/options.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

static struct error err;

START_TEST(parsing_fails_cleanly)
{
    for (long n = 0;; n++) {
        struct options options;
        fail_allocation_after(n);
        bool parsed = options_parse(
            &options, "filter=a,skip=b,group=(c),idle=d,name=e,loop=1s,file=%n.txt,log=l,reply=r", &err);
        bool starved = allocation_failed();
        options_clear(&options);
        ck_assert(parsed != starved);
        if (parsed)
            break;
        assert_contains(err.message, "memory");
    }
}
END_TEST

START_TEST(a_failed_allocation_leaves_a_match_undecided)
{
    struct name_filter *filter = name_filter_new("a", "b", &err);
    bool starved = true;
    for (long n = 0; starved; n++) {
        fail_allocation_after(n);
        enum match_result verdict = name_filter_match(filter, "a");
        starved = allocation_failed();
        ck_assert_int_eq(verdict, starved ? MATCH_UNDECIDED : MATCH_YES);
    }
    name_filter_free(filter);
}
END_TEST

enum { TICKS = 40 }; /* enough for each table to grow */

static void fill(struct profile *profile)
{
    uint32_t stack = STACK_ROOT;
    for (int i = 0; i < TICKS; i++) {
        const char name[] = {(char)('A' + i), '\0'};
        stack = push_function(profile, stack, name);
        add_ticks(profile, name, i % 2 ? name : NULL, call_tree_cut(profile_tree(profile), stack, 3), 1);
    }
}

START_TEST(recording_loses_no_tick)
{
    bool starved = true;
    for (long n = 0; starved; n++) {
        fail_allocation_after(n);
        struct profile *profile = profile_new(1 << 20, &err);
        if (profile)
            fill(profile);
        starved = allocation_failed();
        if (profile) {
            ck_assert_uint_eq(profile_totals(profile).ticks, TICKS);
            ck_assert(starved || profile_totals(profile).overflow_ticks == 0);
        } else {
            assert_contains(err.message, "out of memory");
        }
        profile_free(profile);
    }
}
END_TEST

static const enum format formats[] = {FORMAT_PPROF, FORMAT_COLLAPSED, FORMAT_SUMMARY};

START_TEST(writing_leaves_a_whole_file_or_none)
{
    struct profile *profile = new_profile(1 << 20);
    fill(profile);
    ck_assert(profile_comment(profile, "first", &err));
    for (long n = 0;; n++) {
        fail_allocation_after(n);
        struct profile *copy = profile_copy(profile, &err);
        bool written = copy && profile_comment(copy, "second", &err) &&
                       atomic_file_write_profile(copy, "out", formats[_i], NULL, &err);
        bool starved = allocation_failed();
        profile_free(copy);
        ck_assert(written != starved);
        ck_assert_int_eq(count_files(), written);
        if (written)
            break;
        assert_contains(err.message, "memory");
    }
    profile_free(profile);
}
END_TEST

static Suite *memory_suite(void)
{
    TCase *tests = tcase_create("memory");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, parsing_fails_cleanly);
    tcase_add_test(tests, a_failed_allocation_leaves_a_match_undecided);
    tcase_add_test(tests, recording_loses_no_tick);
    tcase_add_loop_test(tests, writing_leaves_a_whole_file_or_none, 0, COUNT_OF(formats));
    Suite *suite = suite_create("memory");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(memory_suite);
}
