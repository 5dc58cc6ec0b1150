#include "analysis/diff.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* The profiles number their names apart, so texts in a key are ids in matcher.names. */
struct cause_key {
    uint32_t pool, lock, state, function, call, words, flags;
};

/* An id in pools or causes is also the row's place in the diff. */
struct matcher {
    struct diff *diff;
    struct pool_usages loads[SIDES];
    struct causes causes[SIDES];
    struct string_table pools, names;
    struct intern_table keys;
    bool starved;
};

/* Whether they were observed, as in any file with a timeline. Frames alone tell some waits, and leave the
 * rest unknown. */
static bool has_states(const struct profile *profile)
{
    struct sample sample;
    for (size_t cursor = 0;
         !profile->timeline.bucket_ticks && profile_next_sample(profile, &cursor, &sample);)
        if (sample.labels.state == STATE_UNKNOWN)
            return false;
    return true;
}

static bool has_states_on_one_side(const struct compared sides[SIDES])
{
    return sides[BEFORE].profile->totals.ticks > 0 && sides[AFTER].profile->totals.ticks > 0 &&
           has_states(sides[BEFORE].profile) != has_states(sides[AFTER].profile);
}

/* Without the labels that are not to count. Fit only for reading, as its label sets can no longer be found by
 * key. Stacks keep their ids. */
static struct profile *relabelled(const struct diff *diff, const struct profile *profile)
{
    struct error err;
    struct profile *copy = profile_copy(profile, &err);
    for (enum label_store_kind kind = 0; copy && kind < LABEL_KINDS; kind++) {
        for (uint32_t id = 0; id < copy->labels[kind].sets.count; id++) {
            struct label_set *set = table_row(&copy->labels[kind].sets, id);
            uint32_t *values = set->ids.values;
            if (diff->comparison.with_idle)
                values[LABEL_IDLE] = 0;
            if (diff->ignores_states) {
                values[LABEL_STATE] = STATE_UNKNOWN;
                values[LABEL_LOCK] = values[LABEL_OWNER_POOL] = 0;
            }
        }
    }
    return copy;
}

static const struct profile *profile_of_causes(const struct diff *diff, enum side side)
{
    return diff->copies[side] ? diff->copies[side] : diff->comparison.sides[side].profile;
}

static bool study(struct matcher *matcher, enum side side)
{
    struct diff *diff = matcher->diff;
    const struct profile *profile = diff->comparison.sides[side].profile;
    struct call_sites *places = places_new(profile);
    bool ok = places && loads_find(&matcher->loads[side], profile, places);
    if (ok && (diff->comparison.with_idle || diff->ignores_states)) {
        diff->copies[side] = relabelled(diff, profile);
        ok = diff->copies[side] != NULL;
    }
    ok = ok && causes_find(&matcher->causes[side], profile_of_causes(diff, side), places);
    places_free(places);
    diff->ticks[side] = diff->comparison.with_idle ? profile->totals.ticks : matcher->loads[side].busy_ticks;
    return ok;
}

static enum diff_unit unit_for(const struct compared sides[SIDES])
{
    if (sides[BEFORE].requests > 0)
        return DIFF_MS_PER_REQUEST;
    bool timed = sides[BEFORE].profile->times.duration_ns > 0 && sides[AFTER].profile->times.duration_ns > 0;
    return timed ? DIFF_THREADS : DIFF_PERCENT;
}

static struct tick_worth worth_of_tick(const struct diff *diff, enum side side)
{
    const struct compared *compared = &diff->comparison.sides[side];
    const struct profile_times *times = &compared->profile->times;
    if (diff->unit == DIFF_THREADS)
        return (struct tick_worth){times->interval_ns, times->duration_ns};
    if (diff->unit == DIFF_MS_PER_REQUEST)
        return (struct tick_worth){times->interval_ns, compared->requests * NS_PER_MS};
    return (struct tick_worth){100, diff->ticks[side] > 0 ? (int64_t)diff->ticks[side] : 1};
}

static double value_of(const struct diff *diff, enum side side, uint64_t ticks)
{
    return (double)ticks * (double)diff->worths[side].numerator / (double)diff->worths[side].denominator;
}

/* Time under a name outside the filter is in no cause and no stack, so it is left out here too. */
static void match_pool(struct matcher *matcher, enum side side, const struct pool_usage *load)
{
    struct diff *diff = matcher->diff;
    uint64_t ticks = (diff->comparison.with_idle ? load->ticks : load->busy_ticks) - load->away_ticks;
    if (ticks == 0)
        return;
    uint32_t id = strings_intern(&matcher->pools, load->name, NO_BUDGET);
    matcher->starved |= id == NO_ID;
    if (matcher->starved)
        return;
    diff->pool_count = matcher->pools.index.count;
    diff->pools[id].name = load->name;
    diff->pools[id].values[side] = value_of(diff, side, ticks);
    diff->pools[id].saturated[side] = load->saturated;
}

static uint32_t text_id(struct matcher *matcher, const char *text)
{
    uint32_t id = text ? strings_intern(&matcher->names, text, NO_BUDGET) : NO_ID;
    matcher->starved |= text && id == NO_ID;
    return id;
}

static uint32_t function_id(struct matcher *matcher, const struct profile *profile, uint32_t name)
{
    return name == NO_ID ? NO_ID : text_id(matcher, strings_text(&profile->tree.names, name));
}

/* Running time scatters over a method, and the range of its lines would say nothing. */
static void add_lines(struct cause_change *change, const struct cause *cause)
{
    if (cause->first_line == 0 || cause->state == STATE_RUNNING || cause->state == STATE_PAUSED)
        return;
    if (change->place.line == 0 || cause->first_line < change->place.line)
        change->place.line = cause->first_line;
    if (cause->last_line > change->last_line)
        change->last_line = cause->last_line;
}

static void match_cause(struct matcher *matcher, enum side side, const struct cause *cause)
{
    struct diff *diff = matcher->diff;
    const struct profile *profile = profile_of_causes(diff, side);
    struct cause_key key = {.state = cause->state, .words = cause->place.words, .flags = cause->place.flags};
    key.pool = text_id(matcher, cause->pool);
    key.lock = text_id(matcher, cause->lock);
    key.function = function_id(matcher, profile, cause->place.function);
    key.call = function_id(matcher, profile, cause->place.call);
    uint32_t id = table_intern(&matcher->keys, &key, NO_BUDGET);
    matcher->starved |= id == NO_ID;
    if (matcher->starved)
        return;
    diff->cause_count = matcher->keys.count;
    struct cause_change *change = &diff->causes[id];
    if (change->profile != profile) {
        *change = (struct cause_change){
            cause->pool, cause->lock, cause->state, {change->values[BEFORE]}, profile, cause->place, 0};
        change->place.line = 0;
    }
    change->values[side] += value_of(diff, side, cause->ticks);
    add_lines(change, cause);
}

static int largest_first(const double a[SIDES], const double b[SIDES])
{
    if (size_of_change(a) != size_of_change(b))
        return size_of_change(a) > size_of_change(b) ? -1 : 1;
    return (a[AFTER] < b[AFTER]) - (a[AFTER] > b[AFTER]);
}

static int compare_pools(const void *left, const void *right)
{
    const struct pool_change *a = left;
    const struct pool_change *b = right;
    int order = largest_first(a->values, b->values);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static int compare_causes(const void *left, const void *right)
{
    const struct cause_change *a = left;
    const struct cause_change *b = right;
    int order = largest_first(a->values, b->values);
    if (order == 0)
        order = strcmp(a->pool, b->pool);
    if (order == 0)
        order = (int)a->state - (int)b->state;
    return order != 0 ? order : memcmp(&a->place, &b->place, sizeof a->place);
}

static bool match(struct matcher *matcher)
{
    struct diff *diff = matcher->diff;
    diff->pools = calloc(matcher->loads[BEFORE].count + matcher->loads[AFTER].count + 1, sizeof *diff->pools);
    diff->causes =
        calloc(matcher->causes[BEFORE].count + matcher->causes[AFTER].count + 1, sizeof *diff->causes);
    if (!diff->pools || !diff->causes)
        return false;
    for (enum side side = BEFORE; side < SIDES; side++) {
        diff->worths[side] = worth_of_tick(diff, side);
        diff->totals[side] = value_of(diff, side, diff->ticks[side]);
        for (size_t i = 0; i < matcher->loads[side].count; i++)
            match_pool(matcher, side, &matcher->loads[side].pools[i]);
        for (size_t i = 0; i < matcher->causes[side].count; i++)
            match_cause(matcher, side, &matcher->causes[side].rows[i]);
    }
    qsort(diff->pools, diff->pool_count, sizeof *diff->pools, compare_pools);
    qsort(diff->causes, diff->cause_count, sizeof *diff->causes, compare_causes);
    return !matcher->starved;
}

bool diff_find(struct diff *diff, const struct comparison *comparison)
{
    *diff = (struct diff){.comparison = *comparison, .unit = unit_for(comparison->sides)};
    diff->ignores_states = has_states_on_one_side(comparison->sides);
    struct matcher matcher = {
        .diff = diff,
        .pools = strings_empty(),
        .names = strings_empty(),
        .keys = EMPTY_TABLE(struct cause_key, sizeof(struct cause_key) / sizeof(uint32_t)),
    };
    bool ok = study(&matcher, BEFORE) && study(&matcher, AFTER) && match(&matcher);
    for (enum side side = BEFORE; side < SIDES; side++) {
        loads_clear(&matcher.loads[side]);
        causes_clear(&matcher.causes[side]);
    }
    strings_clear(&matcher.pools);
    strings_clear(&matcher.names);
    table_clear(&matcher.keys);
    return ok;
}

void diff_clear(struct diff *diff)
{
    free(diff->pools);
    free(diff->causes);
    profile_free(diff->copies[BEFORE]);
    profile_free(diff->copies[AFTER]);
    *diff = (struct diff){0};
}
