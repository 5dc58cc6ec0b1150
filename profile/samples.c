/* A profile's ticks, and the labels that they are counted under. */
#include "profile/model.h"

#include <string.h>

/* A writer takes memory for each pool. The sets of LABELS_POOL reserve that memory themselves. Those of
 * LABELS_DETAILED are far more than their pools, so each new name of a pool reserves it there. */
static void reserve_for_new_pools(struct profile *profile, const struct label_ids *ids, uint32_t known_texts)
{
    uint32_t pool = ids->values[LABEL_POOL];
    uint32_t home = ids->values[LABEL_HOME];
    if (pool > known_texts)
        profile->totals.bytes += profile->pool_reserve_bytes;
    if (home > known_texts && home != pool)
        profile->totals.bytes += profile->pool_reserve_bytes;
}

struct label_set_id samples_intern_labels(struct profile *profile, const struct profile_labels *labels)
{
    enum label_drop drop = labels_first_drop(labels);
    enum label_store_kind kind = drop > DROP_WITH_POOL ? LABELS_DETAILED : LABELS_POOL;
    struct label_store *store = &profile->labels[kind];
    struct mem_budget budget =
        drop == DROP_WITH_OWNER ? budget_for_owners(profile) : budget_for_labels(profile, kind);
    struct label_set set = {0};
    uint32_t known_texts = store->names.index.count;
    bool texts_fit = labels_to_ids(labels, &store->names, budget, &set.ids);
    if (kind == LABELS_DETAILED)
        reserve_for_new_pools(profile, &set.ids, known_texts);
    return (struct label_set_id){kind, texts_fit ? table_intern(&store->sets, &set, budget) : NO_ID};
}

bool samples_init(struct profile *profile)
{
    for (enum thread_state state = 0; state < STATE_COUNT; state++) {
        for (int idle = 0; idle <= 1; idle++) {
            struct profile_labels labels = {.pool = OVERFLOW_NAME, .state = state, .idle = idle};
            if (samples_intern_labels(profile, &labels).row == NO_ID)
                return false;
        }
    }
    return true;
}

static void count(struct profile *profile, uint64_t *sample_ticks, uint64_t ticks)
{
    if (*sample_ticks == 0)
        profile->totals.samples++;
    *sample_ticks += ticks;
    profile->totals.ticks += ticks;
}

/* A sample's id is its row in profile->samples. Ticks under STACK_OVERFLOW have no such row, so their ids
 * count down from NO_ID. */
static uint32_t overflow_sample_id(struct label_set_id set)
{
    return NO_ID - 1 - label_set_number(set);
}

uint32_t samples_add_if_fits(struct profile *profile, struct label_set_id labels, uint32_t stack,
                             uint64_t ticks)
{
    if (labels.row == NO_ID || stack == STACK_OVERFLOW)
        return NO_ID;
    struct sample_row key = {.labels = labels, .stack = stack};
    uint32_t id = table_intern(&profile->samples, &key, budget_for_stacks(profile));
    if (id == NO_ID)
        return NO_ID;
    struct sample_row *row = table_row(&profile->samples, id);
    count(profile, &row->ticks, ticks);
    if (call_tree_is_unknown(&profile->tree, stack))
        profile->totals.unknown_ticks += ticks;
    return id;
}

struct label_set_id samples_intern_fitting_labels(struct profile *profile,
                                                  const struct profile_labels *labels)
{
    struct profile_labels fewer = *labels;
    struct label_set_id set = samples_intern_labels(profile, labels);
    while (set.row == NO_ID) {
        enum label_drop step = labels_first_drop(&fewer);
        labels_drop(&fewer, step);
        if (step == DROP_WITH_POOL)
            fewer.pool = OVERFLOW_NAME; /* samples_init has added this set */
        set = samples_intern_labels(profile, &fewer);
    }
    return set;
}

/* Counts the ticks under STACK_OVERFLOW. set is that of labels; if it did not fit, more labels are dropped.
 */
static uint32_t add_as_overflow(struct profile *profile, struct profile_labels labels,
                                struct label_set_id set, uint64_t ticks)
{
    if (set.row == NO_ID)
        set = samples_intern_fitting_labels(profile, &labels);
    struct label_set *row = table_row(&profile->labels[set.store].sets, set.row);
    count(profile, &row->overflow_ticks, ticks);
    profile->totals.overflow_ticks += ticks;
    return overflow_sample_id(set);
}

uint32_t samples_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                     uint64_t ticks)
{
    struct label_set_id set = samples_intern_labels(profile, labels);
    uint32_t id = samples_add_if_fits(profile, set, stack, ticks);
    if (id != NO_ID)
        return id;
    struct profile_labels fewer = *labels;
    if (labels_first_drop(labels) == DROP_WITH_OWNER) {
        labels_drop(&fewer, DROP_WITH_OWNER);
        set = samples_intern_labels(profile, &fewer);
        id = samples_add_if_fits(profile, set, stack, ticks);
    }
    return id != NO_ID ? id : add_as_overflow(profile, fewer, set, ticks);
}

static const struct label_set *set_at(const struct profile *profile, struct label_set_id id)
{
    return table_row(&profile->labels[id.store].sets, id.row);
}

/* The index runs through the sample rows, and then through the overflow ticks of each label set. Sets all of
 * *sample but its labels. False if the index is past the end. */
static bool sample_at(const struct profile *profile, size_t index, struct sample *sample,
                      struct label_set_id *set)
{
    if (index < profile->samples.count) {
        const struct sample_row *row = table_row(&profile->samples, (uint32_t)index);
        *set = row->labels;
        sample->stack = row->stack;
        sample->ticks = row->ticks;
        sample->id = (uint32_t)index;
        return true;
    }
    index -= profile->samples.count;
    for (enum label_store_kind kind = 0; kind < LABEL_KINDS; kind++) {
        if (index < profile->labels[kind].sets.count) {
            *set = (struct label_set_id){kind, (uint32_t)index};
            sample->stack = STACK_OVERFLOW;
            sample->ticks = set_at(profile, *set)->overflow_ticks;
            sample->id = overflow_sample_id(*set);
            return true;
        }
        index -= profile->labels[kind].sets.count;
    }
    return false;
}

size_t samples_cursor_end(const struct profile *profile)
{
    size_t end = profile->samples.count;
    for (enum label_store_kind kind = 0; kind < LABEL_KINDS; kind++)
        end += profile->labels[kind].sets.count;
    return end;
}

void sample_read_labels(const struct profile *profile, struct label_set_id set, struct sample *sample)
{
    sample->labels = labels_from_ids(&set_at(profile, set)->ids, &profile->labels[set.store].names);
    if (sample->labels.home && strcmp(sample->labels.home, sample->labels.pool) == 0)
        sample->labels.home = NULL;
    if (sample->stack < profile->focus.count &&
        focus_marks_of(&profile->focus, sample->stack) != MARK_FOCUSED)
        sample->labels.out_of_focus = true;
}

bool profile_next_stored_sample(const struct profile *profile, size_t *cursor, struct sample *sample)
{
    struct label_set_id set;
    do {
        if (!sample_at(profile, (*cursor)++, sample, &set))
            return false;
        if (profile->window.sample_ticks)
            sample->ticks = profile->window.sample_ticks[*cursor - 1];
    } while (sample->ticks == 0);
    sample_read_labels(profile, set, sample);
    return true;
}

static void join_pools(const struct profile *profile, struct profile_labels *labels)
{
    labels->pool = pool_joined_name(profile->joins, profile, labels->pool);
    labels->home = pool_joined_name(profile->joins, profile, labels->home);
    labels->lock.owner_pool = pool_joined_name(profile->joins, profile, labels->lock.owner_pool);
    if (labels->home && strcmp(labels->home, labels->pool) == 0)
        labels->home = NULL;
}

void sample_apply_homes(const struct profile *profile, struct sample *sample)
{
    const char *home = profile_home_of_pool(profile, home_of(sample));
    if (home)
        sample->labels.home = strcmp(home, sample->labels.pool) == 0 ? NULL : home;
    if (profile->joins)
        join_pools(profile, &sample->labels);
}

bool profile_next_sample(const struct profile *profile, size_t *cursor, struct sample *sample)
{
    if (!profile_next_stored_sample(profile, cursor, sample))
        return false;
    sample_apply_homes(profile, sample);
    return true;
}

bool profile_next_kept_sample(const struct profile *profile, size_t *cursor, struct sample *sample)
{
    while (profile_next_sample(profile, cursor, sample))
        if (!sample->labels.out_of_focus && !(profile->drops_idle && sample->labels.idle))
            return true;
    return false;
}
