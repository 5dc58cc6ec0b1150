/* Runs the suites that start JVMs. Each test gets a process and a folder of its own. A suite is named after
 * its file. docs/testing.md lists the environment variables that choose tests. */
#pragma once

#include <check.h>

/* Adds a test that may run beside others. */
void add_test(Suite *suite, const TTest *test);

/* Adds a test that runs count times, with _i from 0 to count - 1. */
void add_loop_test(Suite *suite, const TTest *test, int count);

/* As add_loop_test, but no other test runs at the same time. For a test whose bounds assume that ticks are on
 * time, or that a thread gets a CPU as soon as it wakes. */
void add_exclusive_test(Suite *suite, const TTest *test, int count);

/* Reports that the running test cannot run here, because it needs `want`. The test should then return. With
 * TEST_NO_SKIPS, the skip is a failure. */
void skip_test(const char *want);

/* Ends the running test, because a stall of the machine has spoilt its measurement. The runner starts the
 * test again, a few times at most, and then fails it. */
void void_test(const char *reason);

/* The whole of main. subject is for the report, as in "The agent". The functions that make the suites may
 * read test_env. Returns the exit code. */
int run_suites(const char *subject, Suite *(*const suites[])(void), int count);
