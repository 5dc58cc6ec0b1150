#include "base/log.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support/fixtures.h"

enum { MESSAGES_EACH = 500 };

static struct error err;

static void assert_file(const char *path, const char *expected)
{
    char *text = read_text(path);
    ck_assert_msg(strcmp(text, expected) == 0, "%s holds %.1000s", path, text);
    free(text);
}

START_TEST(messages_are_appended_and_cleaned)
{
    ck_assert(log_open("log", &err));
    log_message("one %d", 1);
    ck_assert(log_open("log", &err));
    log_message("%s", "two\n\x1b[m");
    assert_file("log", "wallprof: one 1\nwallprof: two\n_[m\n");
}
END_TEST

START_TEST(a_long_message_is_whole)
{
    char *message = repeated("x", 5000, "end");
    ck_assert(log_open("log", &err));
    log_message("%s", message);
    char *text = read_text("log");
    assert_contains(text, message);
    free(text);
    free(message);
}
END_TEST

START_TEST(a_failed_open_keeps_the_log_and_null_means_stderr)
{
    ck_assert(log_open("log", &err));
    ck_assert(!log_open("missing/log", &err));
    assert_contains(err.message, "log=missing/log: No such file");
    log_message("kept");

    int real_stderr = dup(STDERR_FILENO);
    dup2(creat("stderr", 0600), STDERR_FILENO);
    ck_assert(log_open(NULL, &err));
    log_message("back");
    dup2(real_stderr, STDERR_FILENO);
    assert_file("log", "wallprof: kept\n");
    assert_file("stderr", "wallprof: back\n");
}
END_TEST

START_TEST(a_fifo_never_blocks)
{
    ck_assert_int_eq(mkfifo("fifo", 0600), 0);
    ck_assert(!log_open("fifo", &err));
    assert_contains(err.message, "nothing is reading");

    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    ck_assert(log_open("fifo", &err));
    for (int i = 0; i < 3000; i++)
        log_message("%-400s", "more than a pipe holds");
    char start[15] = "";
    ck_assert_int_eq(read(reader, start, sizeof start - 1), sizeof start - 1);
    ck_assert_str_eq(start, "wallprof: more");
}
END_TEST

START_TEST(a_full_stderr_loses_the_message_and_blocks_nothing)
{
    int ends[2];
    char page[4096] = "";
    ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
    while (write(ends[1], page, sizeof page) > 0)
        continue;
    ck_assert_int_eq(fcntl(ends[1], F_SETFL, 0), 0);
    int real_stderr = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    log_message("lost");
    while (read(ends[0], page, sizeof page) > 0)
        continue;
    log_message("room again");
    dup2(real_stderr, STDERR_FILENO);
    ck_assert_int_gt(read(ends[0], page, sizeof page - 1), 0);
    ck_assert_str_eq(page, "wallprof: room again\n");
}
END_TEST

static void *log_and_reopen(void *unused)
{
    struct error own;
    for (int i = 0; i < MESSAGES_EACH && log_open("log", &own); i++)
        log_message("line");
    return unused;
}

START_TEST(threads_lose_and_mix_no_lines)
{
    pthread_t other;
    ck_assert_int_eq(pthread_create(&other, NULL, log_and_reopen, NULL), 0);
    log_and_reopen(NULL);
    pthread_join(other, NULL);
    char *expected = repeated("wallprof: line\n", 2 * MESSAGES_EACH, "");
    assert_file("log", expected);
    free(expected);
}
END_TEST

static Suite *log_suite(void)
{
    TCase *tests = tcase_create("log");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, messages_are_appended_and_cleaned);
    tcase_add_test(tests, a_long_message_is_whole);
    tcase_add_test(tests, a_failed_open_keeps_the_log_and_null_means_stderr);
    tcase_add_test(tests, a_fifo_never_blocks);
    tcase_add_test(tests, a_full_stderr_loses_the_message_and_blocks_nothing);
    tcase_add_test(tests, threads_lose_and_mix_no_lines);
    Suite *suite = suite_create("log");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(log_suite);
}
