#include <stdlib.h>

#include "tests/cli/command.h"

/* Only a hang should reach this, even on a slow and busy machine. */
enum { TIMEOUT_S = 120 };

void add_test(Suite *suite, const TTest *test)
{
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, TIMEOUT_S);
    tcase_add_checked_fixture(test_case, site_enter_folder, site_remove_folder);
    tcase_add_test(test_case, test);
    suite_add_tcase(suite, test_case);
}

int main(void)
{
    if (!site_open())
        return EXIT_FAILURE;
    Suite *(*const suites[])(void) = {core_suite,   usage_suite,    ending_suite,
                                      launch_suite, refusals_suite, isolation_suite};
    SRunner *runner = srunner_create(NULL);
    for (int i = 0; i < COUNT_OF(suites); i++)
        srunner_add_suite(runner, suites[i]());
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    site_close();

    int ran = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    printf("\nThe command on JDK %d: %d of %d tests passed\n", site.jdk_version, ran - failed, ran);
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
