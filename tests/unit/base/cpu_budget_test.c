#include "base/cpu_budget.h"

#include "base/clock.h"
#include "base/wait_budget.h"
#include "tests/unit/support/fixtures.h"

static int64_t pause_after(struct cpu_budget *budget, int64_t cost_ns, int64_t now_ns)
{
    cpu_budget_refill(budget, now_ns);
    cpu_budget_spend(budget, cost_ns);
    return cpu_budget_pause_ns(budget);
}

/* There is always work to do, and one task in ten costs 50 times as much as the others. */
START_TEST(the_budget_bounds_the_work_and_spreads_the_pauses)
{
    struct cpu_budget budget = {.percent = 2, .burst_ns = 100 * NS_PER_MS};
    int64_t now_ns = NS_PER_S;
    int64_t spent_ns = 0;
    int64_t pauses_ns[2] = {0}; /* after the last cheap task, and after the last expensive one */
    for (int i = 0; now_ns < 1001 * NS_PER_S; i++) {
        bool is_expensive = i % 10 == 0;
        int64_t cost_ns = is_expensive ? 5 * NS_PER_MS : 100 * NS_PER_US;
        spent_ns += cost_ns;
        now_ns += cost_ns;
        pauses_ns[is_expensive] = pause_after(&budget, cost_ns, now_ns);
        now_ns += pauses_ns[is_expensive];
    }
    ck_assert_int_ge(spent_ns, 20 * NS_PER_S);
    ck_assert_int_le(spent_ns, 20 * NS_PER_S + 2 * budget.burst_ns);
    ck_assert_int_lt(pauses_ns[true], 2 * pauses_ns[false]);

    /* A task of 1 s takes 50 s to earn. All but the two bursts is paid off before the next task. */
    ck_assert_int_ge(pause_after(&budget, NS_PER_S, now_ns), 40 * NS_PER_S);
}
END_TEST

/* Three kinds of work would use all of their own budgets. A fourth needs a fifth of its own. */
START_TEST(work_on_waits_shares_one_budget)
{
    enum { STEPS = 100000, KINDS = 4, MODEST = 3, MODEST_PERIOD = 50 };
    const int64_t cost_ns = 100 * NS_PER_US;
    struct cpu_budget budgets[KINDS] = {{.percent = 5}, {.percent = 3}, {.percent = 3}, {.percent = 1}};
    int64_t runs[KINDS] = {0};
    for (int step = 0; step < STEPS; step++) {
        int64_t now_ns = NS_PER_S + step * NS_PER_MS;
        for (int kind = 0; kind < KINDS; kind++) {
            cpu_budget_refill(&budgets[kind], now_ns);
            if (cpu_budget_left_ns(&budgets[kind]) < 0 || (kind == MODEST && step % MODEST_PERIOD != 0))
                continue;
            cpu_budget_spend(&budgets[kind], wait_budget_charge(cost_ns, now_ns));
            runs[kind]++;
        }
    }
    double percent =
        100.0 * (double)((runs[0] + runs[1] + runs[2] + runs[3]) * cost_ns) / (STEPS * NS_PER_MS);
    ck_assert_double_eq_tol(percent, WAIT_BUDGET_PERCENT, 0.2);
    ck_assert_int_eq(runs[MODEST], STEPS / MODEST_PERIOD);
    ck_assert_int_gt(runs[1], runs[0] / 2);
}
END_TEST

START_TEST(an_overdrawn_budget_refills_up_to_its_burst)
{
    struct cpu_budget budget = {.percent = 5, .burst_ns = 20 * NS_PER_MS};
    cpu_budget_refill(&budget, NS_PER_S);
    ck_assert_int_eq(cpu_budget_left_ns(&budget), 20 * NS_PER_MS);
    cpu_budget_spend(&budget, 30 * NS_PER_MS);
    ck_assert_int_eq(cpu_budget_left_ns(&budget), -10 * NS_PER_MS);
    cpu_budget_refill(&budget, 1300 * NS_PER_MS);
    ck_assert_int_eq(cpu_budget_left_ns(&budget), 5 * NS_PER_MS);
    cpu_budget_refill(&budget, 100 * NS_PER_S);
    ck_assert_int_eq(cpu_budget_left_ns(&budget), 20 * NS_PER_MS);
}
END_TEST

static Suite *cpu_budget_suite(void)
{
    TCase *tests = tcase_create("cpu_budget");
    tcase_add_test(tests, the_budget_bounds_the_work_and_spreads_the_pauses);
    tcase_add_test(tests, an_overdrawn_budget_refills_up_to_its_burst);
    tcase_add_test(tests, work_on_waits_shares_one_budget);
    Suite *suite = suite_create("cpu_budget");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(cpu_budget_suite);
}
