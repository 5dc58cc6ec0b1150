/* Keeps some work to a share of the time, after a first burst. It starts with only those two set. */
#pragma once

#include <stdint.h>

struct budget {
    int64_t percent;
    int64_t burst_ns; /* of work that needs no rest */
    int64_t debt_ns;  /* the time that it takes to earn what has been spent */
    int64_t spent_at_ns;
};

/* Returns how long to rest after work that cost that much.
 *
 * A sample stands for the time until the next one. If an expensive sample were followed by its whole rest,
 * the states that are expensive to sample would get too much time. So each rest pays off only a part of the
 * debt, and depends on many samples. Only debt beyond a second burst is paid off at once. */
static inline int64_t budget_spend(struct budget *budget, int64_t cost_ns, int64_t now_ns)
{
    const int64_t instalments = 16;
    budget->debt_ns -= now_ns - budget->spent_at_ns;
    budget->spent_at_ns = now_ns;
    if (budget->debt_ns < 0)
        budget->debt_ns = 0;
    budget->debt_ns += cost_ns * 100 / budget->percent;
    int64_t burst_debt_ns = budget->burst_ns * 100 / budget->percent;
    int64_t overdraft_ns = budget->debt_ns - burst_debt_ns;
    if (overdraft_ns > burst_debt_ns)
        return burst_debt_ns / instalments + overdraft_ns - burst_debt_ns;
    return overdraft_ns > 0 ? overdraft_ns / instalments : 0;
}
