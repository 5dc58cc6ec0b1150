#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "tests/unit/support/fixtures.h"

static struct error err;

START_TEST(a_check_changes_nothing)
{
    char *longest_name = repeated("n", 255, "");
    ck_assert(atomic_file_check(longest_name, &err));
    ck_assert_int_eq(count_files(), 0);
    free(output_of("echo earlier >old"));
    ck_assert(atomic_file_check("old", &err));
    char *text = read_text("old");
    ck_assert_str_eq(text, "earlier\n");
    free(text);
    free(longest_name);
}
END_TEST

static const struct {
    const char *path;
    const char *message;
} refusals[] = {
    {"folder", "cannot write folder: it is a directory"},
    {"fifo", "it is a device, FIFO or socket"},
    {"link", "it is a symbolic link"},
    {"missing/out", "cannot write missing/out: No such file"},
    {"missing/", "No such file"},
    {"file/out", "Not a directory"},
    {"", "No such file"},
};

START_TEST(only_a_regular_file_is_replaced)
{
    free(output_of("mkdir folder && mkfifo fifo && touch file && ln -s file link"));
    ck_assert(!atomic_file_check(refusals[_i].path, &err));
    assert_contains(err.message, refusals[_i].message);
    struct profile *profile = new_profile(1 << 20);
    ck_assert(!atomic_file_write_profile(profile, refusals[_i].path, FORMAT_PPROF, NULL, &err));
    assert_contains(err.message, refusals[_i].message);
    free(output_of("test -d folder && test -p fifo && test -L link"));
    ck_assert_int_eq(count_files(), 4);
    profile_free(profile);
}
END_TEST

START_TEST(the_umask_decides_who_may_read)
{
    umask(027);
    struct profile *profile = new_profile(1 << 20);
    ck_assert(atomic_file_write_profile(profile, "out", FORMAT_PPROF, NULL, &err));
    struct stat file;
    ck_assert_int_eq(stat("out", &file), 0);
    ck_assert_uint_eq(file.st_mode & 0777, 0640);
    profile_free(profile);
}
END_TEST

START_TEST(a_replaced_file_keeps_its_mode_and_owner)
{
    const mode_t modes[] = {0600, 0664, 0400};
    umask(022);
    free(output_of("touch out"));
    ck_assert_int_eq(chmod("out", modes[_i]), 0);
    uid_t owner = geteuid() == 0 ? 4242 : geteuid();
    ck_assert_int_eq(chown("out", owner, (gid_t)-1), 0);
    struct profile *profile = new_profile(1 << 20);
    ck_assert(atomic_file_write_profile(profile, "out", FORMAT_PPROF, NULL, &err));
    struct stat file;
    ck_assert_int_eq(stat("out", &file), 0);
    ck_assert_int_gt(file.st_size, 0);
    ck_assert_uint_eq(file.st_mode & 0777, modes[_i]);
    ck_assert_uint_eq(file.st_uid, owner);
    profile_free(profile);
}
END_TEST

static const enum format formats[] = {FORMAT_PPROF, FORMAT_COLLAPSED};

static bool write_within(rlim_t bytes, const struct profile *profile, enum format format)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max});
    bool written = atomic_file_write_profile(profile, "out", format, NULL, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    return written;
}

START_TEST(a_failed_write_leaves_the_earlier_file)
{
    signal(SIGXFSZ, SIG_IGN);
    struct profile *profile = new_profile(64 << 20);
    for (uint64_t i = 0; i < 10000; i++) {
        char name[32];
        snprintf(name, sizeof name, "%lx", random_at(1, i));
        add_ticks(profile, "p", NULL, push_function(profile, STACK_ROOT, name), 1);
    }
    struct stat whole;
    ck_assert(atomic_file_write_profile(profile, "out", formats[_i], NULL, &err));
    ck_assert_int_eq(stat("out", &whole), 0);
    for (off_t bytes = whole.st_size - 1; bytes > 0; bytes /= 8) {
        ck_assert(!write_within((rlim_t)bytes, profile, formats[_i]));
        ck_assert_str_eq(err.message, "cannot write out: File too large");
        struct stat after;
        ck_assert_int_eq(stat("out", &after), 0);
        ck_assert(after.st_ino == whole.st_ino && after.st_size == whole.st_size);
        ck_assert_int_eq(count_files(), 1);
    }
    profile_free(profile);
}
END_TEST

static Suite *atomic_file_suite(void)
{
    TCase *tests = tcase_create("atomic_file");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, a_check_changes_nothing);
    tcase_add_loop_test(tests, only_a_regular_file_is_replaced, 0, COUNT_OF(refusals));
    tcase_add_test(tests, the_umask_decides_who_may_read);
    tcase_add_loop_test(tests, a_failed_write_leaves_the_earlier_file, 0, COUNT_OF(formats));
    tcase_add_loop_test(tests, a_replaced_file_keeps_its_mode_and_owner, 0, 3);
    Suite *suite = suite_create("atomic_file");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(atomic_file_suite);
}
