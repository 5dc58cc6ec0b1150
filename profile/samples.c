/* A profile's ticks, and the labels that they are counted under. */
#include "profile/model.h"

#include <string.h>

const char *thread_state_name(enum thread_state state)
{
    static const char *const names[STATE_COUNT] = {"unknown", "running", "blocked", "waiting", "sleeping",
                                                   "io",      "paused",  "ready",   "pinned"};
    return names[state];
}

static enum label_kind kind_of(const struct profile_labels *labels)
{
    return labels->thread || labels->lock.type ? LABELS_DETAILED : LABELS_POOL;
}

static uint32_t intern_labels(struct profile *profile, const struct profile_labels *labels)
{
    struct label_store *store = &profile->labels[kind_of(labels)];
    const struct profile_lock *lock = &labels->lock;
    struct mem_budget room =
        lock->owner_pool ? room_for_owners(profile) : room_for_labels(profile, kind_of(labels));
    struct label_set set = {.owner_stack = lock->owner_stack,
                            .state = (uint8_t)labels->state,
                            .idle = labels->idle,
                            .owner_state = (uint8_t)lock->owner_state,
                            .owner_outside = lock->owner_outside};
    const char *texts[] = {labels->pool, labels->thread,   labels->home,
                           lock->type,   lock->owner_pool, lock->owner_thread};
    uint32_t *ids[] = {&set.pool, &set.thread, &set.home, &set.lock, &set.owner_pool, &set.owner_thread};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        uint32_t next_id = store->names.index.count;
        *ids[i] = texts[i] ? strings_intern(&store->names, texts[i], room) : NO_ID;
        if (texts[i] && *ids[i] == NO_ID)
            return NO_ID;
        bool is_new_pool = *ids[i] == next_id && (ids[i] == &set.pool || ids[i] == &set.home);
        if (is_new_pool && kind_of(labels) == LABELS_DETAILED)
            profile->totals.bytes += profile->pool_reserve_bytes;
    }
    return table_intern(&store->sets, &set, room);
}

static uint32_t overflow_pool(struct profile *profile, enum thread_state state, bool idle)
{
    return intern_labels(profile,
                         &(struct profile_labels){.pool = OVERFLOW_NAME, .state = state, .idle = idle});
}

bool samples_seed(struct profile *profile)
{
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (overflow_pool(profile, state, false) == NO_ID || overflow_pool(profile, state, true) == NO_ID)
            return false;
    return true;
}

static void count(struct profile *profile, uint64_t *sample_ticks, uint64_t ticks)
{
    if (*sample_ticks == 0)
        profile->totals.samples++;
    *sample_ticks += ticks;
    profile->totals.ticks += ticks;
}

/* A sample's id is its row, or for ticks under STACK_OVERFLOW this. */
static uint32_t overflow_id(enum label_kind kind, uint32_t set)
{
    return NO_ID - 1 - (set * LABEL_KINDS + kind);
}

/* NO_ID if it does not fit. */
static uint32_t add_to_stack(struct profile *profile, const struct sample_row *key, uint64_t ticks)
{
    if (key->label_set == NO_ID || key->stack == STACK_OVERFLOW)
        return NO_ID;
    uint32_t id = table_intern(&profile->samples, key, room_for_stacks(profile));
    if (id == NO_ID)
        return NO_ID;
    struct sample_row *row = table_row(&profile->samples, id);
    count(profile, &row->ticks, ticks);
    if (node_at(profile, key->stack)->root_kind == ROOT_UNKNOWN)
        profile->totals.unknown_ticks += ticks;
    return id;
}

uint32_t samples_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                     uint64_t ticks)
{
    enum label_kind kind = kind_of(labels);
    uint32_t set = intern_labels(profile, labels);
    uint32_t id = add_to_stack(profile, &(struct sample_row){kind, set, stack, 0}, ticks);
    if (id == NO_ID && labels->lock.owner_pool) {
        struct profile_labels ownerless = *labels;
        ownerless.lock = (struct profile_lock){.type = labels->lock.type};
        set = intern_labels(profile, &ownerless);
        id = add_to_stack(profile, &(struct sample_row){kind, set, stack, 0}, ticks);
    }
    if (id != NO_ID)
        return id;

    if (set == NO_ID && kind != LABELS_POOL) {
        kind = LABELS_POOL;
        set = intern_labels(profile, &(struct profile_labels){.pool = labels->pool,
                                                              .home = labels->home,
                                                              .state = labels->state,
                                                              .idle = labels->idle});
    }
    if (set == NO_ID)
        set = overflow_pool(profile, labels->state, labels->idle);
    struct label_set *row = table_row(&profile->labels[kind].sets, set);
    count(profile, &row->overflow_ticks, ticks);
    profile->totals.overflow_ticks += ticks;
    return overflow_id(kind, set);
}

static const char *text_or_null(const struct label_store *store, uint32_t id)
{
    return id == NO_ID ? NULL : strings_text(&store->names, id);
}

static struct profile_labels labels_of(const struct label_store *store, uint32_t id)
{
    const struct label_set *set = table_row(&store->sets, id);
    return (struct profile_labels){
        .pool = text_or_null(store, set->pool),
        .thread = text_or_null(store, set->thread),
        .home = text_or_null(store, set->home),
        .state = set->state,
        .idle = set->idle,
        .lock = {text_or_null(store, set->lock), text_or_null(store, set->owner_pool),
                 text_or_null(store, set->owner_thread), set->owner_outside, set->owner_state,
                 set->owner_stack},
    };
}

/* Counts through the sample rows, and then through the overflow of each label set, which may be 0. */
static bool sample_at(const struct profile *profile, size_t index, struct sample *sample)
{
    if (index < profile->samples.count) {
        const struct sample_row *row = table_row(&profile->samples, (uint32_t)index);
        const struct label_store *store = &profile->labels[row->label_kind];
        *sample = (struct sample){labels_of(store, row->label_set), row->stack, row->ticks, (uint32_t)index};
        return true;
    }
    index -= profile->samples.count;
    for (const struct label_store *store = profile->labels; store < profile->labels + LABEL_KINDS; store++) {
        if (index < store->sets.count) {
            const struct label_set *set = table_row(&store->sets, (uint32_t)index);
            *sample =
                (struct sample){labels_of(store, (uint32_t)index), STACK_OVERFLOW, set->overflow_ticks,
                                overflow_id((enum label_kind)(store - profile->labels), (uint32_t)index)};
            return true;
        }
        index -= store->sets.count;
    }
    return false;
}

bool profile_next_sample(const struct profile *profile, size_t *cursor, struct sample *sample)
{
    do {
        if (!sample_at(profile, (*cursor)++, sample))
            return false;
    } while (sample->ticks == 0);
    struct profile_labels *labels = &sample->labels;
    const char *home = profile_home_of_pool(profile, home_of(sample));
    labels->home = home ? home : labels->home;
    if (labels->home && strcmp(labels->home, labels->pool) == 0)
        labels->home = NULL;
    return true;
}

bool profile_next_kept_sample(const struct profile *profile, size_t *cursor, struct sample *sample)
{
    while (profile_next_sample(profile, cursor, sample))
        if (!profile->drops_idle || !sample->labels.idle)
            return true;
    return false;
}
