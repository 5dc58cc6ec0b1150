/* One budget for all that looks behind a wait: owners and chains, the searches for them, deadlocks and
 * executors' queues. It covers the whole process, however many recordings there are. Any thread may call it.
 *
 * Each kind of work also has a cpu_budget of its own, which decides when it runs. Those add up to more than
 * the whole. So while the whole is overdrawn, work is charged more than it has cost:
 *
 *     cpu_budget_spend(&own_budget, wait_budget_charge(cost_ns, now_ns));
 *
 * That slows down the kinds that use most of their own budgets, until the sum fits. */
#pragma once

#include <stdint.h>

enum { WAIT_BUDGET_PERCENT = 5 }; /* of one core */

/* Charges CPU time that has been used, and returns what the caller must charge to its own budget. now_ns is
 * monotonic. */
int64_t wait_budget_charge(int64_t cost_ns, int64_t now_ns);
