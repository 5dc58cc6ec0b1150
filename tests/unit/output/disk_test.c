/* Fails the Nth file operation or allocation of each writer and reader, for every N. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/combine/combine.h"
#include "output/format.h"
#include "tests/unit/support/failing_disk.h"
#include "tests/unit/support/oom_inject.h"
#include "tests/unit/support/recordings.h"

enum { STEP_BYTES = 700, COPY_CASE = FORMAT_COUNT };

static struct error err;

/* A checksum of the open descriptors, which a leak would change. */
static int sum_of_open_files(void)
{
    int sum = 0;
    for (int file = 0; file < 64; file++)
        sum += fcntl(file, F_GETFD) < 0 ? 0 : file + 1;
    return sum;
}

static void assert_earlier_file_is_alone(int open_files)
{
    char *text = read_text("out");
    ck_assert_str_eq(text, "earlier");
    free(text);
    ck_assert_int_eq(count_files(), 2); /* with "whole" */
    ck_assert_int_eq(sum_of_open_files(), open_files);
}

static bool copy_from(void *source, int file, struct error *cause)
{
    if (copy_fd(file, *(int *)source))
        return true;
    snprintf(cause->message, sizeof cause->message, "%m");
    return false;
}

/* Each format, and then a copy of a finished file; each with a failing disk, and with short memory. */
START_TEST(a_failed_write_keeps_the_earlier_file)
{
    bool by_disk = _i % 2 == 0;
    bool copies = _i / 2 == COPY_CASE;
    enum format format = copies ? FORMAT_PPROF : (enum format)(_i / 2);
    struct profile *profile = random_recording(2);
    ck_assert(atomic_file_write_profile(profile, "whole", format, NULL, &err));
    int source = open("whole", O_RDONLY);
    int open_files = sum_of_open_files();
    for (long n = 0;; n += SWEEP_STRIDE) {
        save_bytes("out", "earlier", strlen("earlier"));
        if (by_disk)
            fail_disk_after(n, STEP_BYTES);
        else
            fail_allocation_after(n);
        bool written = copies ? atomic_file_write("out", copy_from, &source, &err)
                              : atomic_file_write_profile(profile, "out", format, NULL, &err);
        bool failed = by_disk ? disk_failed() : allocation_failed();
        if (written) {
            ck_assert_msg(!failed || !by_disk, "failure %ld went unnoticed", n);
            free(output_of("cmp whole out"));
        } else {
            assert_contains(err.message, by_disk ? "cannot write out: Input/output error" : "memory");
            assert_earlier_file_is_alone(open_files);
        }
        if (!failed)
            break;
    }
    close(source);
    profile_free(profile);
}
END_TEST

/* Reads two files and merges them. */
START_TEST(a_failed_read_gives_no_part_of_a_profile)
{
    bool by_disk = _i == 0;
    const char *const paths[] = {"a.pb.gz", "b.folded"};
    struct profile *profile = random_recording(7);
    save(profile, paths[0]);
    save(profile, paths[1]);
    profile_free(profile);
    const struct selection all = {.interval_ns = TICK_NS};
    profile = combine_files(paths, 2, &all, &(size_t){0}, &err);
    save(profile, "expected.pprof");
    profile_free(profile);
    int open_files = sum_of_open_files();
    bool failed = true;
    for (long n = 0; failed; n += SWEEP_STRIDE) {
        if (by_disk)
            fail_disk_after(n, STEP_BYTES);
        else
            fail_allocation_after(n);
        profile = combine_files(paths, 2, &all, &(size_t){0}, &err);
        failed = by_disk ? disk_failed() : allocation_failed();
        if (profile) {
            save(profile, "read.pprof");
            free(output_of("cmp expected.pprof read.pprof"));
        } else {
            assert_contains(err.message, by_disk ? "Input/output error" : "memory");
        }
        profile_free(profile);
    }
    ck_assert_int_eq(sum_of_open_files(), open_files);
}
END_TEST

static Suite *disk_suite(void)
{
    TCase *tests = tcase_create("disk");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, a_failed_write_keeps_the_earlier_file, 0, 2 * COPY_CASE + 1);
    tcase_add_loop_test(tests, a_failed_read_gives_no_part_of_a_profile, 0, 2);
    Suite *suite = suite_create("disk");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(disk_suite);
}
