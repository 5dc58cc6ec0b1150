#include "base/wait_budget.h"

#include <stdatomic.h>

#include "base/clock.h"

static const int64_t burst_ns = 100 * NS_PER_MS;
static const int64_t surcharge_ns = 25 * NS_PER_MS; /* each such overdraft adds the cost once more */

static _Atomic int64_t full_at_ns; /* when all that has been charged is paid off */

int64_t wait_budget_charge(int64_t cost_ns, int64_t now_ns)
{
    int64_t earlier_ns = full_at_ns;
    int64_t debt_ns;
    do {
        debt_ns = earlier_ns > now_ns ? earlier_ns - now_ns : 0;
    } while (!atomic_compare_exchange_weak(&full_at_ns, &earlier_ns,
                                           now_ns + debt_ns + cost_ns * 100 / WAIT_BUDGET_PERCENT));
    int64_t overdraft_ns = debt_ns * WAIT_BUDGET_PERCENT / 100 - burst_ns;
    if (overdraft_ns <= 0)
        return cost_ns;
    return cost_ns + (int64_t)((double)cost_ns * (double)overdraft_ns / (double)surcharge_ns);
}
