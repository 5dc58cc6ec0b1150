/* Runs every suite that registered itself. CK_RUN_SUITE=name picks one. */
#include <stdbool.h>
#include <stdlib.h>

#include "tests/unit/support/suites.h"

static SRunner *runner;

void suite_register(Suite *(*make)(void))
{
    /* Only a hang may reach the limit, however slow the machine or the sanitizer. Check's own is 4 s. */
    setenv("CK_DEFAULT_TIMEOUT", "300", 0);
    if (!runner)
        runner = srunner_create(NULL);
    srunner_add_suite(runner, make());
}

int main(void)
{
    if (!runner)
        return EXIT_FAILURE;
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
