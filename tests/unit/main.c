/* Runs every suite that registered itself. CK_RUN_SUITE=name picks one. */
#include <stdbool.h>
#include <stdlib.h>

#include "tests/unit/suites.h"

static SRunner *runner;

void suite_register(Suite *(*make)(void))
{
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
