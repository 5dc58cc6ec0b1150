/* The suites that run real JVMs, and the harness that they share. */
#pragma once

#include "tests/jvm/harness/attach.h"
#include "tests/jvm/harness/footprint.h"
#include "tests/jvm/harness/judge.h"
#include "tests/jvm/harness/shift.h"

/* Each test is a case of its own name, so that CK_RUN_CASE can choose it. */
void add_test(Suite *suite, const TTest *test);

/* Runs test with _i from 0 to count - 1. */
void add_loop_test(Suite *suite, const TTest *test, int count);

Suite *loading_suite(void);
Suite *errors_suite(void);
Suite *pprof_suite(void);
Suite *choosing_suite(void);
Suite *renames_suite(void);
Suite *exactness_suite(void);
Suite *sleepers_suite(void);
Suite *hazards_suite(void);
Suite *shutdown_suite(void);
Suite *signals_suite(void);
Suite *native_suite(void);
Suite *fallback_suite(void);
Suite *tomcat_suite(void);
