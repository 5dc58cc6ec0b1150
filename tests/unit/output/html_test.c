/* The page's writer when memory or the disk runs out. It runs with the unit suites. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/stream.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

static struct profile *profile_with_locks(void)
{
    enum { POOLS = 40 }; /* enough for each table to grow */
    struct profile *profile = new_profile(1 << 20);
    profile_begin_timeline(profile, 1);
    uint32_t stack = STACK_ROOT;
    for (int i = 0; i < POOLS; i++) {
        const char name[] = {(char)('A' + i), '\0'};
        struct profile_labels labels = {
            .pool = name,
            .state = STATE_BLOCKED,
            .lock = {.type = "Lock", .owner_pool = "owner", .owner_stack = stack},
        };
        stack = push_function(profile, stack, name);
        profile_add_during(profile, &labels, stack, 1, (struct tick_range){(uint64_t)i, 1});
    }
    return profile;
}

START_TEST(a_failed_allocation_leaves_no_file)
{
    struct profile *profile = profile_with_locks();
    struct error err;
    for (long n = 0;; n++) {
        fail_allocation_after(n);
        bool written = atomic_file_write_profile(profile, "out", FORMAT_HTML, NULL, &err);
        ck_assert(written != allocation_failed());
        ck_assert_int_eq(count_files(), written);
        if (written)
            break;
        assert_contains(err.message, "memory");
    }
    char *page = read_text("out");
    assert_contains(page, "\"buckets\":40,");
    assert_contains(page, "]}</script>");
    assert_contains(page, "</html>");
    free(page);
    profile_free(profile);
}
END_TEST

START_TEST(a_full_disk_is_reported)
{
    struct profile *profile = profile_with_locks();
    int file = open("/dev/full", O_WRONLY | O_CLOEXEC);
    ck_assert(!profile_write_fd(file, profile, FORMAT_HTML, NULL));
    ck_assert_int_eq(errno, ENOSPC);
    close(file);
    profile_free(profile);
}
END_TEST

static Suite *html_suite(void)
{
    TCase *tests = tcase_create("html");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, a_failed_allocation_leaves_no_file);
    tcase_add_test(tests, a_full_disk_is_reported);
    Suite *suite = suite_create("html");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(html_suite);
}
