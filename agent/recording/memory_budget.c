#include "agent/recording/memory_budget.h"

#include "base/memory/allocator.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"

/* What the allocator does not see: the library's own pages, and the stacks of the agent's threads. */
#define UNALLOCATED_BYTES ((size_t)2 << 20)

/* The allocator does not see what the JVM allocates for each thread that an agent examines, either. */
#define JVM_THREAD_BYTES ((size_t)384)

/* Nor does it see the pages of other libraries' unwind tables, which become resident as they are read. */
#define UNWIND_TABLE_BYTES ((size_t)2 << 20)

/* What a thread adds to the overhead when it enters the filter. */
#define SAMPLED_THREAD_BYTES ((size_t)1400)

#define MIN_SHARE_BYTES ((size_t)512 << 10)

/* Low enough that the default memlimit holds with 10,000 threads. */
#define MAX_USEFUL_BYTES ((size_t)16 << 20)

static size_t all_allocated_bytes; /* the sum over all budgets */
static size_t untouched_bytes;     /* allocated but not resident */

void memory_budget_prepare_update(void)
{
    allocator_trim(); /* the slabs that a write left empty are no overhead */
    untouched_bytes = allocator_untouched_bytes();
}

/* What the profiles get if the overhead uses up the limit. This minimum grows with the number of
 * threads, as the overhead does: a recording that pays for thousands of threads should not lose their stacks
 * to save a little more. Up to two thirds of a share are reserved for writing, so even with a share of three
 * times memlimit the profiles themselves hold about memlimit. */
static size_t min_share_bytes(const struct memory_budget *budget, const struct memory_needs *needs)
{
    size_t max_bytes = min_u64(3 * budget->limit_bytes, MAX_USEFUL_BYTES);
    return max_u64(min_u64(MIN_SHARE_BYTES, budget->limit_bytes), min_u64(needs->useful_bytes, max_bytes));
}

/* New threads use the reserve for writing, a third of the share or more, until the next update shrinks the
 * profiles. Threads start too slowly to use that up, but renames can bring all others into the filter at
 * once. This lowers the share, by half at most, until the reserve has room for them. */
static size_t leave_room_for_renames(size_t share_bytes, const struct memory_needs *needs)
{
    size_t others = needs->platform_threads - min_u64(needs->threads, needs->platform_threads);
    size_t left_bytes = share_bytes - min_u64(others * SAMPLED_THREAD_BYTES, share_bytes);
    size_t least_bytes = max_u64(share_bytes / 2, MIN_SHARE_BYTES);
    return min_u64(share_bytes, max_u64(left_bytes + left_bytes / 2, least_bytes));
}

void memory_budget_update(struct memory_budget *budget, const struct memory_needs *needs)
{
    all_allocated_bytes += needs->allocated_bytes - budget->allocated_bytes;
    budget->allocated_bytes = needs->allocated_bytes;
    size_t resident_bytes = allocator_resident_bytes();
    size_t measured_bytes = resident_bytes - min_u64(all_allocated_bytes + untouched_bytes, resident_bytes);
    budget->overhead_bytes = measured_bytes + needs->growth_bytes + UNALLOCATED_BYTES +
                             PROFILE_WRITE_BUFFER_BYTES + min_u64(SMALL_COPY_BYTES, budget->limit_bytes);
    budget->overhead_bytes += needs->threads * JVM_THREAD_BYTES;
    if (needs->has_native_frames)
        budget->overhead_bytes += UNWIND_TABLE_BYTES;
    /* The margin keeps small changes of the overhead from shrinking a full profile again and again. */
    size_t margin_bytes = budget->limit_bytes / 32;
    size_t usable_bytes = budget->limit_bytes - margin_bytes;
    budget->share_bytes = usable_bytes - min_u64(budget->overhead_bytes, usable_bytes);
    if (budget->share_bytes < MIN_SHARE_BYTES)
        budget->is_raised = true;
    budget->max_share_bytes = budget->share_bytes + margin_bytes;
    budget->share_bytes = leave_room_for_renames(budget->share_bytes, needs);
    if (budget->is_raised)
        budget->share_bytes = max_u64(budget->share_bytes, min_share_bytes(budget, needs));
    size_t needed_bytes = budget->overhead_bytes + max_u64(budget->share_bytes, needs->committed_bytes);
    budget->bound_bytes = max_u64(needed_bytes, budget->limit_bytes);
}

void memory_budget_close(struct memory_budget *budget)
{
    all_allocated_bytes -= budget->allocated_bytes;
    budget->allocated_bytes = 0;
}
