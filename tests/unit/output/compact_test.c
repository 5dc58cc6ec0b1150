/* The compact form, in which the agent sends a profile to the command. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/read.h"
#include "output/atomic_file.h"
#include "tests/unit/support/recordings.h"

enum { MEMLIMIT_BYTES = 8 << 20 };

static struct error err;

/* Leaves the file as compact.pb.gz. */
static struct profile *send_and_receive(const struct profile *profile, off_t *size)
{
    int file = open("compact.pb.gz", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert(profile_write_compact_fd(file, profile));
    *size = lseek(file, 0, SEEK_END);
    struct profile *received = profile_read_compact(file, MEMLIMIT_BYTES, &err);
    ck_assert_msg(received, "%s", err.message);
    close(file);
    return received;
}

static void assert_same_file(const struct profile *a, const struct profile *b, const char *ending)
{
    char a_path[32], b_path[32], command[80];
    snprintf(a_path, sizeof a_path, "a%s", ending);
    snprintf(b_path, sizeof b_path, "b%s", ending);
    snprintf(command, sizeof command, "cmp %s %s", a_path, b_path);
    save(a, a_path);
    save(b, b_path);
    free(output_of(command));
}

START_TEST(each_format_equals_what_the_agent_would_write)
{
    struct profile *own = random_recording((uint64_t)_i);
    ck_assert(profile_comment(own, PROFILE_NOTE "the sampler was late", &err));
    bool is_busy = _i % 3 == 0;
    if (is_busy)
        profile_drop_idle(own);
    off_t size;
    struct profile *received = send_and_receive(own, &size);
    assert_same_file(own, received, ".txt");
    assert_same_file(own, received, ".html");
    assert_same_file(own, received, ".collapsed");
    if (!is_busy) /* with busy, the dropped idle stacks are read back as one stack */
        assert_same_file(own, received, ".pb.gz");

    save(received, "converted.pb.gz");
    const char *const kept[] = {"converted.pb.gz", "compact.pb.gz"};
    for (int i = 0; i < COUNT_OF(kept); i++) {
        struct profile *reported = load(kept[i]);
        assert_same_file(own, reported, ".html");
        profile_free(reported);
    }
    profile_free(received);
    profile_free(own);
}
END_TEST

/* Written frame by frame, these stacks have 2 billion frames, which is past the limits for other files. */
START_TEST(the_deepest_stacks_stay_small_and_are_accepted)
{
    enum { DEPTH = 65536 };
    struct profile *own = new_profile(MEMLIMIT_BYTES);
    uint32_t stack = STACK_ROOT;
    for (int i = 0; i < DEPTH; i++) {
        stack = profile_push(own, stack, &(struct profile_frame){"a.Parser.parse", "Parser.java", 7});
        profile_add(own, &(struct profile_labels){.pool = "web-*"}, stack, 1);
    }
    ck_assert_uint_eq(profile_totals(own).overflow_ticks, 0);
    off_t size;
    struct profile *received = send_and_receive(own, &size);
    ck_assert_int_lt(size, MEMLIMIT_BYTES / 16);
    ck_assert_uint_eq(profile_totals(received).samples, DEPTH);
    profile_free(received);
    profile_free(own);
}
END_TEST

static Suite *compact_suite(void)
{
    TCase *tests = tcase_create("compact");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, each_format_equals_what_the_agent_would_write, 0, 10);
    tcase_add_test(tests, the_deepest_stacks_stay_small_and_are_accepted);
    Suite *suite = suite_create("compact");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(compact_suite);
}
