/* Collects the reports of ASan and UBSan from the command and from all its children. They go to files,
 * because a test may not see the stderr or the exit code of a child such as a worker of `serve`. */
#pragma once

#include <stdbool.h>

/* Makes the folder for the reports. Call it before the tests run. */
bool sanitizer_reports_begin(void);

/* Sets the environment so that the reports of the commands that this test starts carry the test's name. */
void sanitizer_reports_name_test(void);

/* Prints each report as a failure of its test, and removes the folder. Returns false if there was any. */
bool sanitizer_reports_end(void);
