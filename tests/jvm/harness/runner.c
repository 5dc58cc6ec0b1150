#include "tests/jvm/harness/runner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/jvm/harness/selection.h"
#include "tests/jvm/harness/test_env.h"

enum {
    TIMEOUT_S = 300,       /* only a hang should reach this, even on a slow and busy machine */
    DEFAULT_LANES = 4,     /* tests that run at the same time; most of them sleep while samples gather */
    MAX_ATTEMPTS = 3,      /* of a test that calls void_test */
    REPEATED_FAILURES = 4, /* printed again after the logs, for a reader who has only the end of the output */
    MAX_RUNS = 1 << 16,
};

enum outcome { PENDING, RUNNING, PASSED, SKIPPED, VOID, FAILED };

/* One test with one value of _i. */
struct test_run {
    Suite *suite;
    const TTest *test;
    char suite_name[32];
    char name[128]; /* of its Check case: "test", or "test[2]" in a loop */
    bool is_exclusive;
    pid_t pid;
    int attempts;
    int64_t start_ns;
    double elapsed_s;
    double cpu_s;
    enum outcome outcome; /* this and message are set by the test's processes */
    char message[1200];
};

static struct test_run *runs; /* in memory that is shared with the tests' processes */
static int run_count;
static struct test_run *current; /* in a test's process */

static void add_runs(Suite *suite, const TTest *test, int count, bool is_exclusive)
{
    char suite_name[sizeof runs->suite_name];
    const char *file = basename(test->file);
    snprintf(suite_name, sizeof suite_name, "%.*s", (int)strcspn(file, "."), file);
    if (!selection_includes(suite_name, test->name, is_exclusive))
        return;
    if (count > MAX_RUNS - run_count)
        abort();

    for (int i = 0; i < count; i++) {
        struct test_run *run = &runs[run_count++];
        *run = (struct test_run){.suite = suite, .test = test, .is_exclusive = is_exclusive};
        memcpy(run->suite_name, suite_name, sizeof suite_name);
        snprintf(run->name, sizeof run->name, count > 1 ? "%s[%d]" : "%s", test->name, i);

        TCase *test_case = tcase_create(run->name);
        tcase_set_timeout(test_case, TIMEOUT_S * test_env.scale);
        tcase_add_checked_fixture(test_case, test_env_enter_folder, test_env_remove_folder);
        tcase_add_loop_test(test_case, test, i, i + 1);
        suite_add_tcase(suite, test_case);
    }
}

void add_test(Suite *suite, const TTest *test)
{
    add_runs(suite, test, 1, false);
}

void add_loop_test(Suite *suite, const TTest *test, int count)
{
    add_runs(suite, test, count, false);
}

void add_exclusive_test(Suite *suite, const TTest *test, int count)
{
    add_runs(suite, test, count, true);
}

void skip_test(const char *want)
{
    ck_assert_msg(selection_may_skip(current->test->name), "the test may not be skipped, and needs %s", want);
    printf("SKIPPED %s: it needs %s\n", current->name, want);
    fflush(stdout);
    current->outcome = SKIPPED;
}

void void_test(const char *reason)
{
    if (current) { /* the soak has a runner of its own, which repeats nothing */
        current->outcome = VOID;
        test_env_remove_folder();
    }
    ck_abort_msg("the machine stalled: %s", reason);
}

/* Runs in a child of the runner. Check forks once more, and kills that process's children when it ends. */
static void execute(struct test_run *run)
{
    current = run;
    SRunner *runner = srunner_create(run->suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run(runner, NULL, run->name, CK_SILENT);
    if (srunner_ntests_failed(runner) > 0) {
        TestResult **failures = srunner_failures(runner);
        TestResult *failure = failures[0];
        snprintf(run->message, sizeof run->message, "%s:%d: %s", tr_lfile(failure), tr_lno(failure),
                 tr_msg(failure));
        if (run->outcome != VOID) {
            run->outcome = FAILED;
            printf("FAILED %s, at %s:%d: %s\n", run->name, tr_lfile(failure), tr_lno(failure),
                   tr_msg(failure));
        }
        free(failures);
    } else if (srunner_ntests_run(runner) == 1 && run->outcome == RUNNING) {
        run->outcome = PASSED;
    }
    srunner_free(runner);
    fflush(stdout);
}

static void start(struct test_run *run)
{
    run->outcome = RUNNING;
    run->attempts++;
    run->start_ns = monotonic_ns();
    fflush(stdout);
    pid_t pid = fork();
    if (pid < 0) {
        perror("fork");
        exit(EXIT_FAILURE);
    }
    if (pid == 0) {
        execute(run);
        _exit(EXIT_SUCCESS);
    }
    run->pid = pid;
}

static double seconds_since(int64_t start_ns)
{
    return (double)(monotonic_ns() - start_ns) / (double)NS_PER_S;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void finish(struct test_run *run, const struct rusage *usage)
{
    run->pid = 0;
    run->elapsed_s += seconds_since(run->start_ns);
    run->cpu_s += seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    if (run->outcome == RUNNING) {
        run->outcome = FAILED;
        snprintf(run->message, sizeof run->message, "its process ended without a result");
    }
    if (run->outcome == VOID) {
        printf("VOID %s, attempt %d of %d, at %s\n", run->name, run->attempts, MAX_ATTEMPTS, run->message);
        run->outcome = run->attempts < MAX_ATTEMPTS ? PENDING : FAILED;
        run->is_exclusive = true; /* other tests may have caused the stall */
    }
}

static void await_any_run(void)
{
    struct rusage usage;
    pid_t pid = wait4(-1, NULL, 0, &usage);
    if (pid < 0) {
        perror("wait4");
        exit(EXIT_FAILURE);
    }
    for (int i = 0; i < run_count; i++) {
        if (runs[i].pid == pid)
            finish(&runs[i], &usage);
    }
}

static struct test_run *next_pending(bool is_exclusive)
{
    for (int i = 0; i < run_count; i++) {
        if (runs[i].pid == 0 && runs[i].outcome == PENDING && runs[i].is_exclusive == is_exclusive)
            return &runs[i];
    }
    return NULL;
}

static void run_all(bool is_exclusive, int lanes)
{
    int running = 0;
    for (;;) {
        struct test_run *next = next_pending(is_exclusive);
        if (next && running < lanes) {
            start(next);
            running++;
        } else if (running > 0) {
            await_any_run();
            running--;
        } else {
            return;
        }
    }
}

/* Prints a row for each suite or, with TEST_TIMES, for each run. A suite's runs are next to each other. */
static void print_times(void)
{
    bool each_run = getenv("TEST_TIMES") != NULL;
    double shared_s = 0;
    double exclusive_s = 0;
    double cpu_s = 0;
    printf("\n%8s %9s %6s  (seconds)\n", "SHARED", "EXCLUSIVE", "CPU");
    for (int i = 0; i < run_count; i++) {
        const struct test_run *run = &runs[i];
        if (run->is_exclusive)
            exclusive_s += run->elapsed_s;
        else
            shared_s += run->elapsed_s;
        cpu_s += run->cpu_s;
        if (each_run || i + 1 == run_count || runs[i + 1].suite != run->suite) {
            printf("%8.1f %9.1f %6.1f  %s %s\n", shared_s, exclusive_s, cpu_s, run->suite_name,
                   each_run ? run->name : "");
            shared_s = exclusive_s = cpu_s = 0;
        }
    }
}

/* Returns whether no test failed. */
static bool print_result(const char *subject, double elapsed_s)
{
    int counts[FAILED + 1] = {0};
    for (int i = 0; i < run_count; i++) {
        counts[runs[i].outcome]++;
        if (runs[i].outcome == FAILED && counts[FAILED] <= REPEATED_FAILURES)
            printf("\nFAILED %s, at %.600s\n", runs[i].name, runs[i].message);
    }
    printf("\n%s on JDK %d: %d of %d tests passed", subject, test_env.jdk_version, counts[PASSED], run_count);
    if (counts[SKIPPED] > 0)
        printf(", %d skipped,", counts[SKIPPED]);
    printf(" in %.0f s\n", elapsed_s);
    return counts[FAILED] == 0;
}

static int lane_count(void)
{
    const char *text = getenv("TEST_LANES");
    long lanes = text ? strtol(text, NULL, 10) : DEFAULT_LANES;
    return lanes > 1 ? (int)lanes : 1;
}

int run_suites(const char *subject, Suite *(*const suites[])(void), int count)
{
    runs = mmap(NULL, MAX_RUNS * sizeof *runs, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (runs == MAP_FAILED || !selection_read() || !test_env_open())
        return EXIT_FAILURE;
    printf("JDK %d at %s\n", test_env.jdk_version, test_env.jdk);
    for (int i = 0; i < count; i++)
        suites[i]();
    if (!selection_found_all()) {
        test_env_close();
        return EXIT_FAILURE;
    }

    int64_t start_ns = monotonic_ns();
    run_all(false, lane_count());
    run_all(true, 1);
    print_times();
    test_env_close();
    return print_result(subject, seconds_since(start_ns)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
