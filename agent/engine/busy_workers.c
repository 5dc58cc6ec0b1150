#include "agent/engine/busy_workers.h"

#include <stdlib.h>
#include <string.h>

#include "agent/engine/state.h"
#include "agent/platform/sampled_thread.h"
#include "base/hash.h"

/* Each pool has a slot, by the hash of its name's id. Where pools or threads compete for a slot, the lowest
 * random rank wins. A pool's rank does not depend on its size, so a large pool cannot crowd out a small one.
 */
struct picker {
    filter_bits filter;
    uint64_t seed;
    struct pick {
        const struct sampled_thread *thread; /* NULL if the slot is free */
        uint32_t pool;
        uint64_t rank;
    } slots[MAX_BUSY_WORKERS];
};

static void consider(void *context, const struct sampled_thread *sampled)
{
    struct picker *picker = context;
    bool has_left = sampled->match_state.has_left & picker->filter;
    bool is_busy = sampled->match_state.matches & picker->filter &&
                   (sampled->is_pending || !thread_snapshot_is_idle(sampled->snapshot));
    if (!has_left && !is_busy)
        return;
    uint32_t pool = origin_pool_name(sampled->origin);
    if (pool == NO_TEXT)
        pool = sampled->name.pool;
    uint64_t pool_hash = random_at(picker->seed, pool);
    struct pick *slot = &picker->slots[pool_hash % MAX_BUSY_WORKERS];
    uint64_t rank =
        (pool_hash & ~(uint64_t)UINT32_MAX) | (uint32_t)random_at(picker->seed, sampled->thread.id);
    if (!slot->thread || rank < slot->rank)
        *slot = (struct pick){.thread = sampled, .pool = pool, .rank = rank};
}

void engine_pick_busy_workers(const struct engine *engine, filter_bits filter, struct busy_workers *workers)
{
    struct picker picker = {.filter = filter, .seed = (uint64_t)monotonic_ns()};
    sampler_visit(engine->sampler, consider, &picker);
    workers->count = 0;
    for (const struct pick *slot = picker.slots; slot < picker.slots + MAX_BUSY_WORKERS; slot++) {
        char *pool = slot->thread ? strdup(label_texts_get(&engine->texts, slot->pool)) : NULL;
        if (pool)
            workers->at[workers->count++] = (struct busy_worker){slot->thread->thread, pool};
    }
}

void busy_workers_clear(struct busy_workers *workers)
{
    while (workers->count > 0)
        free(workers->at[--workers->count].pool);
}
