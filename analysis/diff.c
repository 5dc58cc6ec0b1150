#include "analysis/diff.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause_key.h"
#include "analysis/causes.h"
#include "analysis/pool_usage.h"
#include "base/clock.h"

/* Pairs the pools and the causes of the two sides. */
struct diff_builder {
    struct diff *diff;
    struct pool_usages usages[SIDES];
    struct causes causes[SIDES];
    struct string_table pools; /* a name's id is its index in diff->pools */
    struct intern_table keys;  /* struct cause_key; a key's id is its index in diff->causes */
    struct string_table names; /* all names in keys, functions too, since each profile numbers its own */
};

/* Whether the states were recorded, as they are in any file with a timeline. For other files the reader
 * infers some waits from the frames, and leaves the other samples unknown. */
static bool has_states(const struct profile *profile)
{
    if (profile->timeline.bucket_ticks)
        return true;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);)
        if (sample.labels.state == STATE_UNKNOWN)
            return false;
    return true;
}

static bool has_states_on_one_side(const struct compared sides[SIDES])
{
    return sides[BEFORE].profile->totals.ticks > 0 && sides[AFTER].profile->totals.ticks > 0 &&
           has_states(sides[BEFORE].profile) != has_states(sides[AFTER].profile);
}

static bool analyse_side(struct diff_builder *builder, enum side side)
{
    struct diff *diff = builder->diff;
    const struct profile *profile = diff->comparison.sides[side].profile;
    struct call_sites *sites = call_sites_new(profile);
    if (!sites)
        return false;
    struct cause_query query = {.with_idle = diff->comparison.with_idle,
                                .ignores_states = diff->ignores_states};
    bool ok = pool_usages_find(&builder->usages[side], profile, sites);
    if (ok)
        ok = causes_find(&builder->causes[side], profile, sites, &query);
    call_sites_free(sites);
    diff->ticks[side] = query.with_idle ? profile->totals.ticks : builder->usages[side].busy_ticks;
    return ok;
}

static enum diff_unit unit_for(const struct comparison *comparison)
{
    if (comparison->sides[BEFORE].requests > 0)
        return DIFF_MS_PER_REQUEST;
    return both_have_duration(comparison) ? DIFF_THREADS : DIFF_PERCENT;
}

static struct tick_value value_of_tick(const struct diff *diff, enum side side)
{
    const struct compared *compared = &diff->comparison.sides[side];
    const struct profile_times *times = &compared->profile->times;
    if (diff->unit == DIFF_THREADS)
        return (struct tick_value){times->interval_ns, times->duration_ns};
    if (diff->unit == DIFF_MS_PER_REQUEST)
        return (struct tick_value){times->interval_ns, compared->requests * NS_PER_MS};
    return (struct tick_value){100, diff->ticks[side] > 0 ? (int64_t)diff->ticks[side] : 1};
}

static double value_of(const struct diff *diff, enum side side, uint64_t ticks)
{
    const struct tick_value *tick = &diff->tick_values[side];
    return (double)ticks * (double)tick->numerator / (double)tick->denominator;
}

static bool add_pool(struct diff_builder *builder, enum side side, const struct pool_usage *usage)
{
    struct diff *diff = builder->diff;
    /* Time under a name outside the filter is in no cause and no stack, so it is left out here too. */
    uint64_t ticks =
        (diff->comparison.with_idle ? usage->ticks : usage->busy_ticks) - usage->filtered_out_ticks;
    if (ticks == 0)
        return true;
    uint32_t id = strings_intern(&builder->pools, usage->name, NO_BUDGET);
    if (id == NO_ID)
        return false;
    diff->pool_count = builder->pools.index.count;
    diff->pools[id].name = usage->name;
    diff->pools[id].values[side] = value_of(diff, side, ticks);
    diff->pools[id].saturated[side] = usage->saturated;
    return true;
}

/* Changes *name from an id in the profile's names to an id in builder->names. NO_ID stays as it is. */
static bool translate_name(struct diff_builder *builder, const struct profile *profile, uint32_t *name)
{
    if (*name == NO_ID)
        return true;
    *name = strings_intern(&builder->names, strings_text(&profile->tree.names, *name), NO_BUDGET);
    return *name != NO_ID;
}

/* The index in diff->causes that the cause counts for. NO_ID if memory is short. */
static uint32_t index_of_cause(struct diff_builder *builder, const struct profile *profile,
                               const struct cause *cause)
{
    struct cause_key key;
    if (!cause_key_init(&key, &builder->names, cause->pool, cause->lock, cause->state, cause->site))
        return NO_ID;
    key.site.line = 0;
    if (!translate_name(builder, profile, &key.site.function))
        return NO_ID;
    if (!translate_name(builder, profile, &key.site.callee))
        return NO_ID;
    return table_intern(&builder->keys, &key, NO_BUDGET);
}

static void widen_line_range(struct cause_change *change, const struct cause *cause)
{
    /* Running time is spread over the whole method, so its range of lines would say nothing. */
    if (cause->first_line == 0 || cause->state == STATE_RUNNING || cause->state == STATE_PAUSED)
        return;
    if (change->site.line == 0 || cause->first_line < change->site.line)
        change->site.line = cause->first_line;
    if (cause->last_line > change->last_line)
        change->last_line = cause->last_line;
}

static bool add_cause(struct diff_builder *builder, enum side side, const struct cause *cause)
{
    struct diff *diff = builder->diff;
    const struct profile *profile = diff->comparison.sides[side].profile;
    uint32_t index = index_of_cause(builder, profile, cause);
    if (index == NO_ID)
        return false;
    diff->cause_count = builder->keys.count;
    struct cause_change *change = &diff->causes[index];
    if (change->profile !=
        profile) { /* this side's first cause for the row; AFTER's lines replace BEFORE's */
        *change = (struct cause_change){
            .pool = cause->pool,
            .lock = cause->lock,
            .state = cause->state,
            .values = {[BEFORE] = change->values[BEFORE]},
            .profile = profile,
            .site = cause->site,
        };
        change->site.line = 0;
    }
    change->values[side] += value_of(diff, side, cause->ticks);
    widen_line_range(change, cause);
    return true;
}

static bool add_side(struct diff_builder *builder, enum side side)
{
    struct diff *diff = builder->diff;
    diff->tick_values[side] = value_of_tick(diff, side);
    diff->totals[side] = value_of(diff, side, diff->ticks[side]);
    for (size_t i = 0; i < builder->usages[side].count; i++)
        if (!add_pool(builder, side, &builder->usages[side].pools[i]))
            return false;
    for (size_t i = 0; i < builder->causes[side].count; i++)
        if (!add_cause(builder, side, &builder->causes[side].rows[i]))
            return false;
    return true;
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
    return order != 0 ? order : memcmp(&a->site, &b->site, sizeof a->site);
}

static bool build(struct diff_builder *builder)
{
    struct diff *diff = builder->diff;
    size_t max_pools = 0;
    size_t max_causes = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (!analyse_side(builder, side))
            return false;
        max_pools += builder->usages[side].count;
        max_causes += builder->causes[side].count;
    }
    diff->pools = calloc(max_pools + 1, sizeof *diff->pools);
    diff->causes = calloc(max_causes + 1, sizeof *diff->causes);
    if (!diff->pools || !diff->causes)
        return false;
    for (enum side side = BEFORE; side < SIDES; side++)
        if (!add_side(builder, side))
            return false;
    qsort(diff->pools, diff->pool_count, sizeof *diff->pools, compare_pools);
    qsort(diff->causes, diff->cause_count, sizeof *diff->causes, compare_causes);
    return true;
}

bool diff_find(struct diff *diff, const struct comparison *comparison)
{
    *diff = (struct diff){
        .comparison = *comparison,
        .unit = unit_for(comparison),
        .ignores_states = has_states_on_one_side(comparison->sides),
    };
    struct diff_builder builder = {
        .diff = diff,
        .pools = strings_empty(),
        .keys = EMPTY_TABLE(struct cause_key, CAUSE_KEY_WORDS),
        .names = strings_empty(),
    };
    bool ok = build(&builder);
    for (enum side side = BEFORE; side < SIDES; side++) {
        pool_usages_clear(&builder.usages[side]);
        causes_clear(&builder.causes[side]);
    }
    strings_clear(&builder.pools);
    table_clear(&builder.keys);
    strings_clear(&builder.names);
    return ok;
}

void diff_clear(struct diff *diff)
{
    free(diff->pools);
    free(diff->causes);
    *diff = (struct diff){0};
}
