/* Builds and runs suites. Each test gets a process and a folder of its own. */
#pragma once

#include <check.h>

/* Each test is a case of its own name, so that CK_RUN_CASE can choose it. */
void add_test(Suite *suite, const TTest *test);

/* Runs test with _i from 0 to count - 1. */
void add_loop_test(Suite *suite, const TTest *test, int count);

/* The same, while no other test runs. For one whose bounds assume that the ticker is on time, or that a
 * thread which wakes gets a CPU. */
void add_exclusive_test(Suite *suite, const TTest *test, int count);

/* The whole of main: opens the site, and only then makes the suites. subject is for the report, as in "The
 * agent". Returns the exit code. */
int run_suites(const char *subject, Suite *(*const suites[])(void), int count);
