#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "tests/unit/support/fixtures.h"

enum { LIMIT = 64 << 20, DEEPEST = 65536 };

START_TEST(rows_are_merged_and_sorted)
{
    struct profile *profile = new_profile(LIMIT);
    assert_collapsed(profile, "");
    add_ticks(profile, "web-*", NULL, push_frames(profile, "run:1 serve:10 wait"), 5);
    add_ticks(profile, "web-*", NULL, push_frames(profile, "run:2 serve:11 wait"), 7);
    add_ticks(profile, "web-*", NULL, push_frames(profile, "run:1 serve$1"), 2);
    add_ticks(profile, "web-*", NULL, push_frames(profile, "run:1 serve:10"), UINT64_C(5000000000));
    add_ticks(profile, "db-*", "db-1", push_frames(profile, "run:1"), 1);
    add_ticks(profile, "db-*", "db-1", push_function(profile, STACK_ROOT, "run"), 3);
    add_ticks(profile, "db-*", NULL, STACK_OVERFLOW, 9);
    add_ticks(profile, "db-*", NULL, STACK_ROOT, 6);
    push_frames(profile, "without ticks");
    assert_collapsed(profile, "[db-*] 6\n"
                              "[db-*];[overflow] 9\n"
                              "[db-1];run 4\n"
                              "[web-*];run;serve 5000000000\n"
                              "[web-*];run;serve$1 2\n"
                              "[web-*];run;serve;wait 12\n");
    profile_free(profile);
}
END_TEST

START_TEST(names_cannot_break_a_row)
{
    struct profile *profile = new_profile(LIMIT);
    add_ticks(profile, "a;b\r\n", NULL, push_function(profile, STACK_ROOT, "x;y"), 1);
    add_ticks(profile, "a\tb\xc2\x85;", NULL, push_function(profile, STACK_ROOT, "x\ny"), 2);
    add_ticks(profile, "p", "", push_function(profile, STACK_ROOT, "<b> \xf0\x9f\x98\x80 %s"), 4);
    assert_collapsed(profile, "[];<b> \xf0\x9f\x98\x80 %s 4\n[a_b__];x_y 3\n");
    profile_free(profile);
}
END_TEST

START_TEST(the_deepest_stack_and_a_huge_name_are_whole)
{
    struct profile *profile = new_profile(LIMIT);
    uint32_t stack = STACK_ROOT;
    for (int i = 0; i <= DEEPEST; i++)
        stack = push_function(profile, stack, "f");
    char *pool = repeated("n", 1000000, "");
    add_ticks(profile, pool, NULL, call_tree_cut(profile_tree(profile), stack, DEEPEST), 1);
    char *frames = repeated(";f", DEEPEST, " 1\n");
    char *expected = NULL;
    ck_assert_int_gt(asprintf(&expected, "[%s];[truncated]%s", pool, frames), 0);
    assert_collapsed(profile, expected);
    free(expected);
    free(frames);
    free(pool);
    profile_free(profile);
}
END_TEST

START_TEST(random_stacks_match_what_sort_and_awk_make_of_them)
{
    static const char *const names[] = {"a", "a$", "a$b", "ab", "a.b", "a]", "b", "\xc3\xa9"};
    struct profile *profile = new_profile(LIMIT);
    FILE *rows = fopen("rows", "w");
    for (uint64_t i = 0; i < 5000; i++) {
        uint64_t bits = random_at(1, i);
        const char *pool = names[bits % 8];
        fprintf(rows, "[%s]", pool);
        uint32_t stack = STACK_ROOT;
        for (uint64_t depth = i % 6; depth > 0; depth--) {
            bits /= 16;
            stack =
                profile_push(profile, stack, &(struct profile_frame){names[bits % 8], "", (bits & 8) != 0});
            fprintf(rows, ";%s", names[bits % 8]);
        }
        fputc('\n', rows);
        add_ticks(profile, pool, NULL, stack, 1);
    }
    fclose(rows);
    char *expected = output_of("export LC_ALL=C; sort rows | uniq -c | awk '{ print $2, $1 }'");
    assert_collapsed(profile, expected);
    free(expected);
    profile_free(profile);
}
END_TEST

static Suite *collapsed_suite(void)
{
    TCase *tests = tcase_create("collapsed");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, rows_are_merged_and_sorted);
    tcase_add_test(tests, names_cannot_break_a_row);
    tcase_add_test(tests, the_deepest_stack_and_a_huge_name_are_whole);
    tcase_add_test(tests, random_stacks_match_what_sort_and_awk_make_of_them);
    Suite *suite = suite_create("collapsed");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(collapsed_suite);
}
