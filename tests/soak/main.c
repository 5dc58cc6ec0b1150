/* Runs rounds until the time is up. scripts/soak.sh is the way to start it.
 * usage: run SECONDS SEED JDK_HOME:COLLECTOR,... ... */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/soak/rng.h"
#include "tests/soak/rounds.h"

/* A round takes a minute or two on an overloaded machine, so only a hang should reach this. */
enum { HANG_S = 600 };

enum { MAX_COLLECTORS = 8, KIND_ONE_IN = 10 };

enum round_kind { GROWTH_ROUND, FULL_HEAP_ROUND, SHORT_MEMORY_ROUND, MIXED_ROUND };

/* A round's seed decides all of it, so it can be repeated alone. */
static struct {
    uint64_t seed;
    enum round_kind kind;
    const char *collector;
    const struct coagent *coagent; /* only for a mixed round */
} plan;

START_TEST(soak)
{
    if (plan.kind == MIXED_ROUND)
        mixed_round(plan.collector, plan.coagent);
    else if (plan.kind == FULL_HEAP_ROUND)
        full_heap_round(plan.collector);
    else if (plan.kind == SHORT_MEMORY_ROUND)
        short_memory_round(plan.collector);
    else
        growth_round();
}
END_TEST

static const char *choose_collector(char *list)
{
    const char *collectors[MAX_COLLECTORS] = {0};
    int count = 0;
    while (list && count < MAX_COLLECTORS)
        collectors[count++] = strsep(&list, ",");
    return collectors[rng_below(count)];
}

/* Consecutive seeds go through every pair of JDK and coagent. */
static bool plan_round(uint64_t seed, char **jdks, uint64_t jdk_count)
{
    static char jdk[4096];
    snprintf(jdk, sizeof jdk, "%s", jdks[seed % jdk_count]);
    char *colon = strrchr(jdk, ':');
    if (!colon)
        return false;
    *colon = '\0';
    rng_seed(seed);
    plan.seed = seed;
    plan.collector = choose_collector(colon + 1);
    int draw = rng_below(KIND_ONE_IN);
    plan.kind = draw < MIXED_ROUND ? (enum round_kind)draw : MIXED_ROUND;
    if (plan.kind == GROWTH_ROUND)
        plan.collector = "Serial";
    plan.coagent = coagent_at(seed / jdk_count + seed % jdk_count);
    return setenv("TEST_JDK", jdk, 1) == 0 && test_env_open();
}

static const char *round_name(void)
{
    static const char *const NAMES[MIXED_ROUND] = {"growth", "full-heap", "short-memory"};
    return plan.kind == MIXED_ROUND ? plan.coagent->name : NAMES[plan.kind];
}

static bool run_round(void)
{
    TCase *test_case = tcase_create("soak");
    tcase_set_timeout(test_case, HANG_S);
    tcase_add_checked_fixture(test_case, test_env_enter_folder, test_env_remove_folder);
    tcase_add_test(test_case, soak);
    Suite *suite = suite_create("soak");
    suite_add_tcase(suite, test_case);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);

    int64_t start_ns = monotonic_ns();
    srunner_run(runner, "soak", "soak", CK_SILENT);
    bool passed = srunner_ntests_run(runner) == 1 && srunner_ntests_failed(runner) == 0;
    printf("%-6s seed %" PRIu64 "  JDK %-2d %-10s %-14s %3" PRId64 " s\n", passed ? "ok" : "FAILED",
           plan.seed, test_env.jdk_version, plan.collector, round_name(),
           (monotonic_ns() - start_ns) / NS_PER_S);
    if (!passed)
        srunner_print(runner, CK_NORMAL);
    srunner_free(runner);
    test_env_close();
    fflush(stdout);
    return passed;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return EXIT_FAILURE;
    int64_t start_ns = monotonic_ns();
    int64_t end_ns = start_ns + strtoll(argv[1], NULL, 10) * NS_PER_S;
    uint64_t seed = strtoull(argv[2], NULL, 10);
    int rounds = 0;
    int failed = 0;
    do {
        if (!plan_round(seed++, argv + 3, (uint64_t)argc - 3))
            return EXIT_FAILURE;
        rounds++;
        failed += !run_round();
    } while (monotonic_ns() < end_ns);
    printf("%d of %d rounds passed in %" PRId64 " s\n", rounds - failed, rounds,
           (monotonic_ns() - start_ns) / NS_PER_S);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
