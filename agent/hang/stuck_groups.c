#include "agent/hang/stuck_groups.h"

#include "base/hash.h"

static uint32_t pool_of(const struct sampled_thread *sampled)
{
    uint32_t home = origin_pool_name(sampled->origin);
    return home != NO_TEXT ? home : sampled->name.pool;
}

static bool are_alike(const struct sampled_thread *a, const struct sampled_thread *b)
{
    return thread_snapshot_equals(a->snapshot, b->snapshot) && pool_of(a) == pool_of(b);
}

void stuck_groups_add(struct stuck_groups *groups, const struct sampled_thread *sampled)
{
    struct stuck_group *group = groups->all;
    while (group < groups->all + groups->count && !are_alike(group->oldest, sampled))
        group++;
    if (group == groups->all + MAX_HANGS)
        return;
    if (group == groups->all + groups->count)
        groups->count++;
    if (group->oldest && group->oldest->progress.owner != sampled->progress.owner)
        group->has_several_owners = true;
    if (!group->oldest || sampled->progress.first_tick < group->oldest->progress.first_tick)
        group->oldest = sampled;
    group->threads++;
}

static struct hang_row row_of(const struct stuck_group *group, const struct label_texts *texts)
{
    const struct sampled_thread *oldest = group->oldest;
    return (struct hang_row){
        .thread = label_texts_get(texts, oldest->name.thread),
        .pool = label_texts_get(texts, pool_of(oldest)),
        .lock = label_texts_get(texts, oldest->progress.lock_type),
        .owner = group->has_several_owners ? NULL : label_texts_get(texts, oldest->progress.owner),
        .peer = label_texts_get(texts, oldest->snapshot.peer),
        .threads = group->threads,
        .stack = oldest->snapshot.stack,
        .state = oldest->snapshot.state,
        .wait = oldest->progress.wait,
        .owner_is_inferred = oldest->progress.owner_is_inferred,
    };
}

/* A hang is the wait of the group's oldest thread. When that one moves on, the others are a new hang. */
void stuck_groups_report(const struct stuck_groups *groups, const struct label_texts *texts, uint64_t seed,
                         const struct hang_report *report)
{
    for (const struct stuck_group *group = groups->all; group < groups->all + groups->count; group++) {
        uint64_t first_tick = group->oldest->progress.first_tick;
        struct hang_row row = row_of(group, texts);
        struct hang hang = {
            .id = random_at(random_at(seed, group->oldest->thread.id), first_tick),
            .kind = HANG_STUCK,
            .first_tick = (int64_t)first_tick,
            .end_tick = (int64_t)report->end_tick,
            .may_be_older = first_tick == 0,
            .is_open = report->is_final,
            .threads = group->threads,
            .row_count = 1,
            .rows = &row,
        };
        report->add(report->context, &hang);
    }
}
