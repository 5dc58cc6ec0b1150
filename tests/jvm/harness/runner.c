#include "tests/jvm/harness/runner.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/jvm/harness/test_env.h"

/* Only a hang should reach this, even on a slow and busy machine. */
enum { TIMEOUT_S = 300 };

enum { LANES = 2 };

/* So many are said again after the logs, for a reader who has only the end of the output. */
enum { RECALLED_FAILURES = 4 };

static const char ALONE[] = "alone";
static const char SHARED[] = "shared";

static void add_case(Suite *suite, const TTest *test, int count, const char *tag)
{
    TCase *test_case = tcase_create(test->name);
    tcase_set_tags(test_case, tag);
    tcase_set_timeout(test_case, TIMEOUT_S * test_env.scale);
    tcase_add_checked_fixture(test_case, test_env_enter_folder, test_env_remove_folder);
    tcase_add_loop_test(test_case, test, 0, count);
    suite_add_tcase(suite, test_case);
}

void add_test(Suite *suite, const TTest *test)
{
    add_case(suite, test, 1, SHARED);
}

void add_loop_test(Suite *suite, const TTest *test, int count)
{
    add_case(suite, test, count, SHARED);
}

void add_exclusive_test(Suite *suite, const TTest *test, int count)
{
    add_case(suite, test, count, ALONE);
}

/* Shared by the lanes. */
struct progress {
    _Atomic int next_suite;
    _Atomic int ran;
    _Atomic int failed;
    char failures[RECALLED_FAILURES][600];
};

static void note_failures(SRunner *runner, struct progress *progress)
{
    TestResult **results = srunner_failures(runner);
    for (int i = 0; i < srunner_ntests_failed(runner); i++) {
        int place = progress->failed++;
        if (place < RECALLED_FAILURES)
            snprintf(progress->failures[place], sizeof *progress->failures, "%s, at %s:%d: %s",
                     tr_tcname(results[i]), tr_lfile(results[i]), tr_lno(results[i]), tr_msg(results[i]));
    }
    free(results);
}

/* tag is NULL for all of their tests. */
static void run_tagged(Suite *(*const suites[])(void), int count, const char *tag, struct progress *progress)
{
    SRunner *runner = srunner_create(NULL);
    for (int i = 0; i < count; i++)
        srunner_add_suite(runner, suites[i]());
    /* The harness relies on a process for each test, which Check ends along with its children. */
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_tagged(runner, NULL, NULL, tag, NULL, CK_ENV);
    progress->ran += srunner_ntests_run(runner);
    note_failures(runner, progress);
    srunner_free(runner);
    fflush(stdout);
}

/* Most tests wait for samples to gather, so suites run side by side. False if a lane broke down. */
static bool run_lanes(Suite *(*const suites[])(void), int count, struct progress *progress)
{
    bool whole = true;
    for (int i = 0; i < LANES; i++) {
        pid_t lane = fork();
        if (lane == 0) {
            for (int next; (next = progress->next_suite++) < count;)
                run_tagged(&suites[next], 1, SHARED, progress);
            _exit(EXIT_SUCCESS);
        }
        whole = whole && lane > 0;
    }
    for (int status = 0; wait(&status) > 0;)
        whole = whole && status == 0;
    return whole;
}

int run_suites(const char *subject, Suite *(*const suites[])(void), int count)
{
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED || !test_env_open())
        return EXIT_FAILURE;
    printf("JDK %d at %s\n", test_env.jdk_version, test_env.jdk);
    fflush(stdout);

    bool whole = true;
    if (getenv("CK_RUN_SUITE") || getenv("CK_RUN_CASE")) {
        run_tagged(suites, count, NULL, progress);
    } else {
        whole = run_lanes(suites, count, progress);
        run_tagged(suites, count, ALONE, progress);
    }
    test_env_close();
    for (int i = 0; i < progress->failed && i < RECALLED_FAILURES; i++)
        printf("\nFAILED %s\n", progress->failures[i]);
    printf("\n%s on JDK %d: %d of %d tests passed\n", subject, test_env.jdk_version,
           progress->ran - progress->failed, progress->ran);
    return whole && progress->ran > 0 && progress->failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
