#include "jvmti/locks/search_budget.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/wait_budget.h"

/* The chance is halved for each halving_ns of overdraft. That is many times the cost of a search, so an
 * expensive result is not kept for much longer than a cheap one. */
static uint32_t chance_of_turn(int64_t overdraft_ns)
{
    const int64_t free_ns = 12 * NS_PER_MS;
    const int64_t halving_ns = 12 * NS_PER_MS;
    if (overdraft_ns <= free_ns)
        return UINT32_MAX;
    int64_t halvings = (overdraft_ns - free_ns) / halving_ns;
    int64_t chance = halvings < 32 ? UINT32_MAX >> halvings : 0;
    return (uint32_t)(chance - chance * ((overdraft_ns - free_ns) % halving_ns) / (2 * halving_ns));
}

bool search_takes_turn(struct cpu_budget *budget, const struct jvm_lock *lock)
{
    if (!lock->pass)
        return true;
    cpu_budget_refill(budget, monotonic_ns());
    return (uint32_t)random_at(lock->pass->serial, 0) <= chance_of_turn(-cpu_budget_left_ns(budget));
}

struct search_start search_begin(void)
{
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return (struct search_start){.cpu_ns = cpu_ns, .wall_ns = monotonic_ns()};
}

/* To read a thread's CPU clock makes Linux check whether its time slice is over. On a busy machine the
 * sampler would lose its CPU just here, and a quick owner would be gone before its walk. So a short search
 * goes by the wall clock. */
int64_t search_charge(struct cpu_budget *budget, const struct jvm_lock *lock, struct search_start start)
{
    int64_t cost_ns = monotonic_ns() - start.wall_ns;
    if (cost_ns > NS_PER_MS)
        cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start.cpu_ns;
    if (lock->pass) {
        cpu_budget_spend(budget, wait_budget_charge(cost_ns, monotonic_ns()));
        lock->pass->search_ns += cost_ns;
    }
    return cost_ns;
}
