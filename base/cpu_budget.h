/* Limits some work to a share of one core: a token bucket. Not thread-safe.
 *
 *     struct cpu_budget budget = {.percent = 2, .burst_ns = 20 * NS_PER_MS};
 *     ...
 *     cpu_budget_refill(&budget, monotonic_ns());
 *     if (cpu_budget_left_ns(&budget) >= 0)
 *         cpu_budget_spend(&budget, do_work());
 */
#pragma once

#include <stdint.h>

/* Set the first two members and leave the rest 0. The budget then starts full. */
struct cpu_budget {
    int64_t percent;  /* the share of the elapsed time that the work may take in the long run */
    int64_t burst_ns; /* the most work that can be saved up */
    int64_t debt_ns;  /* the time that must elapse until the budget is full again */
    int64_t refilled_at_ns;
};

/* Credits the time that has elapsed since the previous refill. now_ns is monotonic. */
static inline void cpu_budget_refill(struct cpu_budget *budget, int64_t now_ns)
{
    budget->debt_ns -= now_ns - budget->refilled_at_ns;
    budget->refilled_at_ns = now_ns;
    if (budget->debt_ns < 0)
        budget->debt_ns = 0;
}

/* Charges work that has been done. It may overdraw the budget. */
static inline void cpu_budget_spend(struct cpu_budget *budget, int64_t cost_ns)
{
    budget->debt_ns += cost_ns * 100 / budget->percent;
}

/* How much work the budget allows as of the latest refill: burst_ns at most, and negative if overdrawn. */
static inline int64_t cpu_budget_left_ns(const struct cpu_budget *budget)
{
    return budget->burst_ns - budget->debt_ns * budget->percent / 100;
}

/* How long a sampler should pause before its next sample, for a budget with a burst.
 *
 * A sample stands for the time until the next one. If an expensive sample were followed by the whole pause
 * that pays for it, the states that are expensive to sample would get too much time. So each pause pays off
 * only a sixteenth of the overdraft, and thus depends on many samples. Only an overdraft beyond a second
 * burst is paid off at once. */
static inline int64_t cpu_budget_pause_ns(const struct cpu_budget *budget)
{
    const int64_t instalments = 16;
    int64_t burst_debt_ns = budget->burst_ns * 100 / budget->percent;
    int64_t overdraft_ns = budget->debt_ns - burst_debt_ns;
    if (overdraft_ns <= 0)
        return 0;
    if (overdraft_ns <= burst_debt_ns)
        return overdraft_ns / instalments;
    return burst_debt_ns / instalments + (overdraft_ns - burst_debt_ns);
}

/* Refills the budget, and returns how much of it a pass over many items should spend. Under overload, what is
 * left settles at a quarter of the burst. So the budget seldom runs out within a pass, which would favour the
 * first items.
 */
static inline double cpu_budget_plan_ns(struct cpu_budget *budget, int64_t now_ns)
{
    double earlier_ns = (double)cpu_budget_left_ns(budget);
    cpu_budget_refill(budget, now_ns);
    double left_ns = (double)cpu_budget_left_ns(budget);
    double settled_ns = (double)budget->burst_ns / 4;
    if (left_ns > 2 * settled_ns)
        return left_ns - settled_ns;
    return (left_ns - earlier_ns) * left_ns / settled_ns;
}
