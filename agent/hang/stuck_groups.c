#include "agent/hang/stuck_groups.h"

#include "base/hash.h"

static bool are_alike(const struct stuck_thread *a, const struct stuck_thread *b)
{
    return thread_snapshot_equals(a->snapshot, b->snapshot) && a->pool == b->pool;
}

void stuck_groups_add(struct stuck_groups *groups, const struct stuck_thread *thread)
{
    struct stuck_group *group = groups->all;
    while (group < groups->all + groups->count && !are_alike(&group->oldest, thread))
        group++;
    if (group == groups->all + MAX_HANGS)
        return;
    if (group->threads == 0) {
        groups->count++;
        group->oldest = *thread;
    }
    group->has_several_owners |= group->oldest.progress->owner != thread->progress->owner;
    group->has_others |= thread->has_others;
    group->was_idle |= thread->progress->was_idle;
    if (thread->progress->first_tick < group->oldest.progress->first_tick)
        group->oldest = *thread;
    group->threads++;
}

static struct hang_row row_of(const struct stuck_group *group, const struct label_texts *texts)
{
    const struct stuck_thread *oldest = &group->oldest;
    return (struct hang_row){
        .thread = label_texts_get(texts, oldest->name),
        .pool = label_texts_get(texts, oldest->pool),
        .lock = label_texts_get(texts, oldest->progress->lock_type),
        .owner = group->has_several_owners ? NULL : label_texts_get(texts, oldest->progress->owner),
        .peer = label_texts_get(texts, oldest->snapshot.peer),
        .threads = group->threads,
        .stack = oldest->snapshot.stack,
        .state = oldest->snapshot.state,
        .wait = oldest->progress->wait,
        .owner_is_inferred = oldest->progress->owner_is_inferred,
    };
}

/* A hang is the wait of the group's oldest thread. When that one moves on, the others are a new hang. */
void stuck_groups_report(const struct stuck_groups *groups, const struct label_texts *texts, uint64_t seed,
                         const struct hang_report *report)
{
    for (const struct stuck_group *group = groups->all; group < groups->all + groups->count; group++) {
        uint64_t first_tick = group->oldest.progress->first_tick;
        struct hang_row row = row_of(group, texts);
        struct hang hang = {
            .id = random_at(random_at(seed, group->oldest.key), first_tick),
            .kind = HANG_STUCK,
            .first_tick = (int64_t)first_tick,
            .end_tick = (int64_t)report->end_tick,
            .may_be_older = first_tick == 0 || group->oldest.is_virtual,
            .is_open = report->is_final,
            .threads = group->threads,
            .may_have_more = group->has_others,
            .was_idle = group->was_idle,
            .in_endless_task = group->oldest.in_endless_task,
            .row_count = 1,
            .rows = &row,
        };
        report->add(report->context, &hang);
    }
}
