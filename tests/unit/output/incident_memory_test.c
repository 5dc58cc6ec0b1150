/* Fails the Nth allocation, in growing steps of N, while a profile with requests, chains, hangs, queues and
 * pauses is written, or read and narrowed. The result must be the same as ever, or an error. ASan finds what
 * leaks. */
#include <stdlib.h>

#include "input/combine/combine.h"
#include "output/format.h"
#include "tests/unit/support/oom_inject.h"
#include "tests/unit/support/recordings.h"

static struct error err;

static void expect_same_file(const char *path, const char *expected, long successes)
{
    char *text = read_text(path);
    ck_assert_msg(strcmp(text, expected) == 0, "after %ld allocations, the file is another", successes);
    free(text);
}

static const enum format text_formats[] = {FORMAT_SUMMARY, FORMAT_JSON, FORMAT_TRACE, FORMAT_HTML};

START_TEST(a_file_is_whole_or_missing)
{
    struct profile *profile = random_incident(2);
    ck_assert(atomic_file_write_profile(profile, "out", text_formats[_i], NULL, &err));
    char *expected = read_text("out");
    bool has_failed = true;
    for (long successes = 0; has_failed; successes += 1 + successes / 50) {
        fail_allocation_after(successes);
        bool is_written = atomic_file_write_profile(profile, "out", text_formats[_i], NULL, &err);
        has_failed = allocation_failed();
        if (!is_written)
            assert_contains(err.message, "memory");
        expect_same_file("out", expected, successes);
    }
    free(expected);
    profile_free(profile);
}
END_TEST

static const struct selection selections[] = {
    {.interval_ns = TICK_NS},
    {.interval_ns = TICK_NS, .from = {TIME_BEFORE_END, NS_PER_S}},
    {.interval_ns = TICK_NS, .slower_than_ns = 2 * TICK_NS},
};

/* Copies and writes the profile, and reads two files with it. NULL if memory is short. */
static struct profile *write_and_combine(const struct profile *profile, const struct selection *selection)
{
    struct profile *copy = profile_copy(profile, &err);
    bool is_written = copy && atomic_file_write_profile(copy, "a.pb.gz", FORMAT_PPROF, NULL, &err);
    profile_free(copy);
    if (!is_written)
        return NULL;
    return combine_files((const char *[]){"a.pb.gz", "b.pb.gz"}, 2, selection, &(size_t){0}, &err);
}

START_TEST(merged_files_are_whole_or_refused)
{
    struct profile *profile = random_incident(2);
    save(profile, "b.pb.gz");
    struct profile *merged = write_and_combine(profile, &selections[_i]);
    ck_assert_msg(merged, "%s", err.message);
    save(merged, "out.json");
    profile_free(merged);
    char *expected = read_text("out.json");
    bool has_failed = true;
    for (long successes = 0; has_failed; successes += 1 + successes / 25) {
        fail_allocation_after(successes);
        merged = write_and_combine(profile, &selections[_i]);
        has_failed = allocation_failed();
        if (merged) {
            save(merged, "out.json");
            expect_same_file("out.json", expected, successes);
        } else {
            assert_contains(err.message, "memory");
        }
        profile_free(merged);
    }
    free(expected);
    profile_free(profile);
}
END_TEST

static Suite *incident_memory_suite(void)
{
    TCase *tests = tcase_create("incident_memory");
    tcase_set_timeout(tests, 60);
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, a_file_is_whole_or_missing, 0, COUNT_OF(text_formats));
    tcase_add_loop_test(tests, merged_files_are_whole_or_refused, 0, COUNT_OF(selections));
    Suite *suite = suite_create("incident_memory");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(incident_memory_suite);
}
