#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

enum { SMALL = 64 << 10, LARGE = 64 << 20 };

static struct error err;

START_TEST(equal_stacks_share_an_id)
{
    struct profile *profile = new_profile(LARGE);
    uint32_t stack = push_frames(profile, "a:1 b:2");
    ck_assert_uint_eq(push_frames(profile, "a:1 b:2"), stack);
    ck_assert_uint_ne(push_frames(profile, "a:1 b:3"), stack);
    ck_assert_uint_ne(push_frames(profile, "b:2"), stack);
    ck_assert_uint_ne(push_function(profile, STACK_ROOT, "a"), push_frames(profile, "a"));
    ck_assert_uint_eq(push_function(profile, STACK_OVERFLOW, "a"), STACK_OVERFLOW);
    profile_free(profile);
}
END_TEST

/* There are so many names that some share their 32-bit hash. */
START_TEST(names_with_the_same_hash_stay_distinct)
{
    struct profile *profile = new_profile(LARGE);
    bool in_order = true;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 250000; i++) {
            char name[16];
            snprintf(name, sizeof name, "f%06u", i);
            in_order &= push_function(profile, STACK_ROOT, name) == STACK_OVERFLOW + 1 + i;
        }
    }
    ck_assert(in_order);
    profile_free(profile);
}
END_TEST

START_TEST(a_cut_keeps_the_top_frames)
{
    struct profile *profile = new_profile(LARGE);
    uint32_t whole = push_frames(profile, "a b a b");
    ck_assert_uint_eq(call_tree_cut(profile_tree(profile), whole, 4), whole);
    uint32_t three = call_tree_cut(profile_tree(profile), whole, 3);
    ck_assert_uint_eq(call_tree_cut(profile_tree(profile), three, 3), three);
    ck_assert_uint_eq(call_tree_cut(profile_tree(profile), three, 1),
                      call_tree_cut(profile_tree(profile), whole, 1));
    ck_assert_uint_eq(call_tree_cut(profile_tree(profile), STACK_OVERFLOW, 1), STACK_OVERFLOW);
    add_ticks(profile, "p", NULL, three, 3);
    add_ticks(profile, "p", NULL, call_tree_cut(profile_tree(profile), three, 2), 2);
    assert_collapsed(profile, "[p];[truncated];a;b 2\n[p];[truncated];b;a;b 3\n");
    profile_free(profile);
}
END_TEST

START_TEST(totals_count_each_kind_of_tick)
{
    struct profile *profile = new_profile(LARGE);
    add_ticks(profile, "p", NULL, push_frames(profile, "a"), 1);
    add_ticks(profile, "p", NULL, push_frames(profile, "a"), 2);
    add_ticks(profile, "p", NULL, push_frames(profile, "b"), 0);
    add_ticks(profile, "p", "t", push_frames(profile, "a [unknown]"), 4);
    add_ticks(profile, "p", NULL, push_function(profile, STACK_ROOT, "[unknown: gc]"), 8);
    add_ticks(profile, "p", NULL, STACK_OVERFLOW, 16);
    struct profile_totals totals = profile_totals(profile);
    ck_assert_uint_eq(totals.ticks, 31);
    ck_assert_uint_eq(totals.unknown_ticks, 8);
    ck_assert_uint_eq(totals.overflow_ticks, 16);
    ck_assert_uint_eq(totals.samples, 4);
    profile_free(profile);
}
END_TEST

START_TEST(a_copy_is_independent)
{
    struct profile *profile = new_profile(LARGE);
    uint32_t stack = push_frames(profile, "a b");
    add_ticks(profile, "p", "t", stack, 1);
    struct profile *copy = profile_copy(profile, &err);
    add_ticks(profile, "p", "t", stack, 10);
    profile_free(profile);
    ck_assert_uint_eq(push_frames(copy, "a b"), stack);
    add_ticks(copy, "p", "t", stack, 2);
    add_ticks(copy, "p", NULL, push_frames(copy, "c"), 4);
    ck_assert_uint_eq(profile_totals(copy).samples, 2);
    assert_collapsed(copy, "[p];c 4\n[t];a;b 3\n");
    profile_free(copy);
}
END_TEST

enum { NEW_STACKS = 1, NEW_THREADS = 2, NEW_POOLS = 4, FLOOD_TICKS = 30000 };

/* Adds FLOOD_TICKS, each with a new name for whatever is in new_names. */
static void flood(struct profile *profile, int new_names)
{
    for (int i = 0; i < FLOOD_TICKS; i++) {
        char name[32];
        snprintf(name, sizeof name, "name-%d", i);
        uint32_t stack = push_function(profile, STACK_ROOT, new_names & NEW_STACKS ? name : "run");
        add_ticks(profile, new_names & NEW_POOLS ? name : "p", new_names & NEW_THREADS ? name : NULL, stack,
                  1);
    }
}

static uint64_t sum_of_counts(const char *text)
{
    uint64_t sum = 0;
    for (const char *at = strchr(text, ' '); at; at = strchr(at + 1, ' '))
        sum += strtoull(at, NULL, 10);
    return sum;
}

static const struct {
    int new_names;
    size_t limit_bytes;
    const char *overflow_line;
} floods[] = {
    {NEW_STACKS, SMALL, "[p];[overflow] "},
    {NEW_STACKS, 1000000, "[p];[overflow] "},
    {NEW_THREADS, SMALL, "[p];[overflow] "},
    {NEW_POOLS, SMALL, "[[overflow]];[overflow] "},
    {NEW_STACKS | NEW_THREADS | NEW_POOLS, 300000, "[[overflow]];[overflow] "},
};

START_TEST(overflow_keeps_the_total_and_the_limit)
{
    struct profile *profile = new_profile(floods[_i].limit_bytes);
    size_t empty_bytes = profile_totals(profile).bytes;
    count_allocated_bytes();
    flood(profile, floods[_i].new_names);
    struct profile_totals totals = profile_totals(profile);
    ck_assert_uint_le(empty_bytes + peak_allocated_bytes(), floods[_i].limit_bytes);
    ck_assert_uint_le(totals.bytes, floods[_i].limit_bytes);
    ck_assert_uint_gt(totals.bytes, floods[_i].limit_bytes / 2);
    ck_assert_uint_eq(totals.ticks, FLOOD_TICKS);
    ck_assert_uint_gt(totals.overflow_ticks, 0);
    char *text = collapsed_text(profile);
    ck_assert_uint_eq(sum_of_counts(text), FLOOD_TICKS);
    assert_contains(text, floods[_i].overflow_line);
    free(text);
    profile_free(profile);
}
END_TEST

START_TEST(a_full_profile_still_takes_old_stacks_and_new_labels)
{
    struct profile *profile = new_profile(SMALL);
    add_ticks(profile, "p", NULL, push_frames(profile, "old"), 1);
    flood(profile, NEW_STACKS);
    add_ticks(profile, "p", NULL, push_frames(profile, "old"), 1);
    add_ticks(profile, "p", "late thread", push_frames(profile, "a b c d e f g h i j k"), 3);
    flood(profile, NEW_THREADS);
    add_ticks(profile, "late pool", "a thread whose name has no room", STACK_OVERFLOW, 4);
    char *text = collapsed_text(profile);
    assert_contains(text, "[p];old 2\n");
    assert_contains(text, "[late thread];[overflow] 3\n");
    assert_contains(text, "[late pool];[overflow] 4\n");
    free(text);
    profile_free(profile);
}
END_TEST

/* Names of every length, the longest first, so that the one that just fits takes all the memory that it may.
 */
START_TEST(stacks_leave_memory_for_threads_and_threads_for_pools)
{
    struct profile *profile = new_profile(SMALL);
    char *name = repeated("n", SMALL, "");
    for (size_t start = 0; start < SMALL; start += 16)
        push_function(profile, STACK_ROOT, name + start);
    add_ticks(profile, "p", "late thread", STACK_OVERFLOW, 3);
    for (size_t start = 0; start < SMALL; start += 16)
        add_ticks(profile, "p", name + start, STACK_OVERFLOW, 1);
    add_ticks(profile, name + SMALL - 1000, NULL, STACK_OVERFLOW, 1);
    char *text = collapsed_text(profile);
    assert_contains(text, "[late thread];[overflow] 3\n");
    ck_assert_ptr_null(strstr(text, "[[overflow]]"));
    free(text);
    free(name);
    profile_free(profile);
}
END_TEST

static Suite *profile_suite(void)
{
    TCase *tests = tcase_create("profile");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, equal_stacks_share_an_id);
    tcase_add_test(tests, names_with_the_same_hash_stay_distinct);
    tcase_add_test(tests, a_cut_keeps_the_top_frames);
    tcase_add_test(tests, totals_count_each_kind_of_tick);
    tcase_add_test(tests, a_copy_is_independent);
    tcase_add_loop_test(tests, overflow_keeps_the_total_and_the_limit, 0, COUNT_OF(floods));
    tcase_add_test(tests, a_full_profile_still_takes_old_stacks_and_new_labels);
    tcase_add_test(tests, stacks_leave_memory_for_threads_and_threads_for_pools);
    Suite *suite = suite_create("profile");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(profile_suite);
}
