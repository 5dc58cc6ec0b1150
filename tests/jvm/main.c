#include <stdlib.h>

#include "tests/jvm/suites.h"

/* Only a hang should reach this, even on a slow and busy machine. */
enum { TIMEOUT_S = 120 };

void add_loop_test(Suite *suite, const TTest *test, int count)
{
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, TIMEOUT_S * site.scale);
    tcase_add_checked_fixture(test_case, site_enter_folder, site_remove_folder);
    tcase_add_loop_test(test_case, test, 0, count);
    suite_add_tcase(suite, test_case);
}

void add_test(Suite *suite, const TTest *test)
{
    add_loop_test(suite, test, 1);
}

int main(void)
{
    if (!site_open())
        return EXIT_FAILURE;
    printf("JDK %d at %s\n", site.jdk_version, site.jdk);
    fflush(stdout);

    Suite *(*const suites[])(void) = {loading_suite,  errors_suite,    pprof_suite,    choosing_suite,
                                      renames_suite,  exactness_suite, sleepers_suite, hazards_suite,
                                      shutdown_suite, signals_suite,   native_suite,   fallback_suite,
                                      tomcat_suite};
    SRunner *runner = srunner_create(NULL);
    for (int i = 0; i < COUNT_OF(suites); i++)
        srunner_add_suite(runner, suites[i]());
    /* The harness relies on a process for each test, which Check ends along with its children. */
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    site_close();

    int ran = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    printf("\nJDK %d: %d of %d tests passed\n", site.jdk_version, ran - failed, ran);
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
