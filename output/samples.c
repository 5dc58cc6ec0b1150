/* A profile's ticks, and the labels that they are counted under. */
#include "output/model.h"

enum { OVERFLOW_POOL = 0 }; /* among the sets of LABELS_POOL */

static enum label_kind kind_of(const struct profile_labels *labels)
{
    return labels->thread ? LABELS_THREAD : LABELS_POOL;
}

static uint32_t intern_labels(struct profile *profile, const struct profile_labels *labels)
{
    struct label_store *store = &profile->labels[kind_of(labels)];
    struct room room = room_for_labels(profile, kind_of(labels));
    struct label_set set = {.pool = strings_intern(&store->names, labels->pool, room), .thread = NO_ID};
    if (labels->thread)
        set.thread = strings_intern(&store->names, labels->thread, room);
    if (set.pool == NO_ID || (labels->thread && set.thread == NO_ID))
        return NO_ID;
    return table_intern(&store->sets, &set, room);
}

bool samples_seed(struct profile *profile)
{
    return intern_labels(profile, &(struct profile_labels){.pool = OVERFLOW_NAME}) == OVERFLOW_POOL;
}

static void count(struct profile *profile, uint64_t *sample_ticks, uint64_t ticks)
{
    if (*sample_ticks == 0)
        profile->totals.samples++;
    *sample_ticks += ticks;
    profile->totals.ticks += ticks;
}

static bool add_to_stack(struct profile *profile, const struct sample_row *key, uint64_t ticks)
{
    if (key->label_set == NO_ID || key->stack == STACK_OVERFLOW)
        return false;
    uint32_t id = table_intern(&profile->samples, key, room_for_stacks(profile));
    if (id == NO_ID)
        return false;
    struct sample_row *row = table_row(&profile->samples, id);
    count(profile, &row->ticks, ticks);
    if (node_at(profile, key->stack)->root_kind == ROOT_UNKNOWN)
        profile->totals.unknown_ticks += ticks;
    return true;
}

void profile_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    if (ticks == 0)
        return;
    enum label_kind kind = kind_of(labels);
    uint32_t set = intern_labels(profile, labels);
    if (add_to_stack(profile, &(struct sample_row){kind, set, stack, 0}, ticks))
        return;

    if (set == NO_ID && kind != LABELS_POOL) {
        kind = LABELS_POOL;
        set = intern_labels(profile, &(struct profile_labels){.pool = labels->pool});
    }
    struct label_set *row = table_row(&profile->labels[kind].sets, set == NO_ID ? OVERFLOW_POOL : set);
    count(profile, &row->overflow_ticks, ticks);
    profile->totals.overflow_ticks += ticks;
}

static struct profile_labels labels_of(const struct label_store *store, uint32_t id)
{
    const struct label_set *set = table_row(&store->sets, id);
    return (struct profile_labels){
        .pool = strings_text(&store->names, set->pool),
        .thread = set->thread == NO_ID ? NULL : strings_text(&store->names, set->thread),
    };
}

/* Counts through the sample rows, and then through the overflow of each label set, which may be 0. */
static bool sample_at(const struct profile *profile, size_t index, struct sample *sample)
{
    if (index < profile->samples.count) {
        const struct sample_row *row = table_row(&profile->samples, (uint32_t)index);
        const struct label_store *store = &profile->labels[row->label_kind];
        *sample = (struct sample){labels_of(store, row->label_set), row->stack, row->ticks};
        return true;
    }
    index -= profile->samples.count;
    for (const struct label_store *store = profile->labels; store < profile->labels + LABEL_KINDS; store++) {
        if (index < store->sets.count) {
            const struct label_set *set = table_row(&store->sets, (uint32_t)index);
            *sample = (struct sample){labels_of(store, (uint32_t)index), STACK_OVERFLOW, set->overflow_ticks};
            return true;
        }
        index -= store->sets.count;
    }
    return false;
}

bool profile_next_sample(const struct profile *profile, size_t *cursor, struct sample *sample)
{
    while (sample_at(profile, (*cursor)++, sample))
        if (sample->ticks > 0)
            return true;
    return false;
}
