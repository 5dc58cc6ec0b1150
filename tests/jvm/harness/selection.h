/* Which tests run, as the environment says:
 *
 *   TESTS          names of suites and tests, with spaces between; "-name" leaves one out. By default, all.
 *   TEST_KIND      "shared" or "exclusive", to run only the tests of that kind
 *   TEST_NO_SKIPS  if set, a skip is a failure, except in the tests that TEST_MAY_SKIP names
 *
 * Check's own CK_RUN_SUITE and CK_RUN_CASE count as names in TESTS. */
#pragma once

#include <stdbool.h>

/* Call once, first. False, after a message, if a variable is wrong. */
bool selection_read(void);

bool selection_includes(const char *suite, const char *test, bool is_exclusive);

/* Call after selection_includes has seen every test. False, after a message, if a name in TESTS matched no
 * test: it is misspelt, or its suite is empty on this JDK. */
bool selection_found_all(void);

bool selection_may_skip(const char *test);
