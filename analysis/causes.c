#include "analysis/causes.h"

#include <stdlib.h>
#include <string.h>

#include "profile/debug_data.h"

/* Texts in keys are ids in finder.names. */
struct cause_row {
    struct cause_key {
        uint32_t pool, lock, state;
        struct call_site place;
    } key;
    struct cause cause;
};

/* All that is needed to tell which causes are the largest. */
struct tally_row {
    struct cause_key key;
    uint64_t ticks;
};

struct spot_row {
    struct spot_key {
        uint32_t cause;
        struct call_site place;
    } key;
    uint64_t ticks;
};

struct owner_row {
    struct owner_key {
        uint32_t cause, outside, state;
        struct call_site place;
    } key;
    struct owner owner;
};

#define WORDS_IN(type) (sizeof(type) / sizeof(uint32_t))

struct finder {
    const struct call_sites *places;
    const struct profile *profile;
    ticks_in_part *ticks_of; /* NULL for all of the time */
    const void *context;
    struct string_table names;
    struct intern_table tallies, causes, spots, owners;
};

static struct cause *cause_at(const struct finder *finder, uint32_t id)
{
    return &((struct cause_row *)table_row(&finder->causes, id))->cause;
}

/* The interpreter waits for a monitor at the line after `synchronized`, and compiled code at that line. */
struct call_site cause_place(enum thread_state state, struct call_site place)
{
    bool scatters = state == STATE_RUNNING || state == STATE_PAUSED ||
                    (state == STATE_BLOCKED && place.call == NO_ID && !place.words);
    return scatters ? place_method(place) : place;
}

static bool count_spot(struct finder *finder, uint32_t cause_id, struct call_site place, uint64_t ticks)
{
    uint32_t id = table_intern(&finder->spots, &(struct spot_row){.key = {cause_id, place}}, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct spot_row *spot = table_row(&finder->spots, id);
    struct cause *cause = cause_at(finder, cause_id);
    spot->ticks += ticks;
    if ((int32_t)place.line > 0) {
        if (!cause->first_line || place.line < cause->first_line)
            cause->first_line = place.line;
        if (place.line > cause->last_line)
            cause->last_line = place.line;
    }
    if (spot->ticks > cause->hottest_ticks) {
        cause->hottest = place;
        cause->hottest_ticks = spot->ticks;
    }
    return true;
}

/* Finds the pool that has most of the ticks, if there is one, with no table of them (Boyer and Moore). */
static void vote(struct owner *owner, const char *pool, uint64_t ticks)
{
    if (strcmp(owner->pool, pool) == 0) {
        owner->lead_ticks += ticks;
    } else if (owner->lead_ticks >= ticks) {
        owner->lead_ticks -= ticks;
    } else {
        owner->lead_ticks = ticks - owner->lead_ticks;
        owner->pool = pool;
    }
}

static bool count_owner(struct finder *finder, uint32_t cause_id, const struct profile_lock *lock,
                        uint64_t ticks)
{
    struct call_site place = place_of(finder->places, lock->owner_stack);
    struct owner_row row = {
        {cause_id, lock->owner_outside, lock->owner_state, cause_place(lock->owner_state, place)},
        {lock->owner_pool, lock->owner_thread, lock->owner_outside, lock->owner_state, place, 0, 0},
    };
    uint32_t id = table_intern(&finder->owners, &row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct owner *owner = &((struct owner_row *)table_row(&finder->owners, id))->owner;
    if (owner->thread && (!lock->owner_thread || strcmp(owner->thread, lock->owner_thread) != 0))
        owner->thread = NULL;
    vote(owner, lock->owner_pool, ticks);
    if (memcmp(&owner->place, &place, sizeof place) != 0)
        owner->place = row.key.place;
    owner->ticks += ticks;
    cause_at(finder, cause_id)->owned_ticks += ticks;
    return true;
}

/* False if memory is short. */
static bool key_of(struct finder *finder, const struct sample *sample, struct call_site place,
                   struct cause_key *key)
{
    const char *lock = sample->labels.lock.type;
    *key = (struct cause_key){
        .pool = strings_intern(&finder->names, home_of(sample), NO_BUDGET),
        .lock = lock ? strings_intern(&finder->names, lock, NO_BUDGET) : NO_ID,
        .state = sample->labels.state,
        .place = cause_place(sample->labels.state, place),
    };
    return key->pool != NO_ID && (!lock || key->lock != NO_ID);
}

static bool tally_sample(struct finder *finder, const struct sample *sample)
{
    struct tally_row row = {0};
    if (!key_of(finder, sample, place_of(finder->places, sample->stack), &row.key))
        return false;
    uint32_t id = table_intern(&finder->tallies, &row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    ((struct tally_row *)table_row(&finder->tallies, id))->ticks += sample->ticks;
    return true;
}

/* Passes over a sample whose cause is not among the tallies that were kept. */
static bool count_sample(struct finder *finder, const struct sample *sample)
{
    const struct profile_labels *labels = &sample->labels;
    struct call_site place = place_of(finder->places, sample->stack);
    struct cause_key key;
    if (!key_of(finder, sample, place, &key))
        return false;
    if (table_find(&finder->tallies, &key) == NO_ID)
        return true;
    struct cause_row row = {
        key,
        {.pool = home_of(sample), .lock = labels->lock.type, .state = labels->state, .place = key.place}};
    uint32_t id = table_intern(&finder->causes, &row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    cause_at(finder, id)->ticks += sample->ticks;
    if (ends_without_debug_data(finder->profile, sample->stack))
        cause_at(finder, id)->ticks_without_debug_data += sample->ticks;
    return count_spot(finder, id, place, sample->ticks) &&
           (!labels->lock.owner_pool || count_owner(finder, id, &labels->lock, sample->ticks));
}

static bool visit_busy_samples(struct finder *finder, bool (*visit)(struct finder *, const struct sample *))
{
    struct sample sample;
    for (size_t cursor = 0, n = 0; profile_next_sample(finder->profile, &cursor, &sample); n++) {
        if (sample.labels.idle)
            continue;
        if (finder->ticks_of)
            sample.ticks = finder->ticks_of(finder->context, &sample, n);
        if (sample.ticks > 0 && !visit(finder, &sample))
            return false;
    }
    return true;
}

static void keep_if_large(struct cause *cause, struct owner owner)
{
    for (struct owner *kept = cause->owners; kept < cause->owners + OWNERS_KEPT; kept++) {
        if (owner.ticks > kept->ticks) {
            struct owner min_u64 = *kept;
            *kept = owner;
            owner = min_u64;
        }
    }
}

static const char *name_at(const struct finder *finder, uint32_t id)
{
    return id == NO_ID ? "" : strings_text(&finder->names, id);
}

static int compare_tallies(const void *left, const void *right, void *finder)
{
    const struct tally_row *a = left;
    const struct tally_row *b = right;
    if (a->ticks != b->ticks)
        return a->ticks > b->ticks ? -1 : 1;
    int order = strcmp(name_at(finder, a->key.pool), name_at(finder, b->key.pool));
    if (order == 0)
        order = (int)a->key.state - (int)b->key.state;
    if (order == 0)
        order = memcmp(&a->key.place, &b->key.place, sizeof a->key.place);
    return order != 0 ? order : strcmp(name_at(finder, a->key.lock), name_at(finder, b->key.lock));
}

/* Leaves the largest tallies in their table, with the largest first. */
static void keep_largest(struct causes *causes, struct finder *finder, size_t most)
{
    struct tally_row *rows = finder->tallies.rows;
    causes->all_count = finder->tallies.count;
    if (causes->all_count == 0)
        return;
    for (size_t i = 0; i < causes->all_count; i++) {
        causes->all_ticks += rows[i].ticks;
        causes->of_several_pools |= rows[i].key.pool != rows[0].key.pool;
    }
    qsort_r(rows, causes->all_count, sizeof *rows, compare_tallies, finder);
    table_forget(&finder->tallies);
    for (size_t i = 0; i < causes->all_count && i < most; i++) {
        struct tally_row row = rows[i];
        table_intern(&finder->tallies, &row, NO_BUDGET);
    }
}

static bool collect(struct causes *causes, const struct finder *finder)
{
    causes->rows = calloc((size_t)finder->tallies.count + 1, sizeof *causes->rows);
    if (!causes->rows)
        return false;
    for (uint32_t id = 0; id < finder->owners.count; id++) {
        const struct owner_row *row = table_row(&finder->owners, id);
        keep_if_large(cause_at(finder, row->key.cause), row->owner);
    }
    for (uint32_t rank = 0; rank < finder->tallies.count; rank++) {
        uint32_t id = table_find(&finder->causes, table_row(&finder->tallies, rank));
        causes->rows[causes->count++] = *cause_at(finder, id);
    }
    return true;
}

/* The first pass only tallies the ticks. The second finds the details, for the largest causes alone. */
static bool find(struct causes *causes, struct finder finder, size_t most)
{
    *causes = (struct causes){0};
    finder.names = strings_empty();
    finder.tallies = EMPTY_TABLE(struct tally_row, WORDS_IN(struct cause_key));
    finder.causes = EMPTY_TABLE(struct cause_row, WORDS_IN(struct cause_key));
    finder.spots = EMPTY_TABLE(struct spot_row, WORDS_IN(struct spot_key));
    finder.owners = EMPTY_TABLE(struct owner_row, WORDS_IN(struct owner_key));
    bool ok = visit_busy_samples(&finder, tally_sample);
    if (ok) {
        keep_largest(causes, &finder, most);
        ok = visit_busy_samples(&finder, count_sample) && collect(causes, &finder);
    }
    strings_clear(&finder.names);
    table_clear(&finder.tallies);
    table_clear(&finder.causes);
    table_clear(&finder.spots);
    table_clear(&finder.owners);
    return ok;
}

bool causes_find_part(struct causes *causes, const struct profile *profile, const struct call_sites *places,
                      ticks_in_part *ticks_of, const void *context)
{
    struct finder finder = {.places = places, .profile = profile, .ticks_of = ticks_of, .context = context};
    return find(causes, finder, 1);
}

bool causes_find_largest(struct causes *causes, const struct profile *profile,
                         const struct call_sites *places, size_t most)
{
    return find(causes, (struct finder){.places = places, .profile = profile}, most);
}

bool causes_find(struct causes *causes, const struct profile *profile, const struct call_sites *places)
{
    return causes_find_largest(causes, profile, places, SIZE_MAX);
}

void causes_clear(struct causes *causes)
{
    free(causes->rows);
    *causes = (struct causes){0};
}
