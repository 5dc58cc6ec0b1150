#include "analysis/diff.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause/cause_key.h"
#include "analysis/cause/causes.h"
#include "analysis/pool/pool_usage.h"
#include "base/clock.h"

/* Pairs the pools and the causes of the two sides. */
struct diff_builder {
    struct diff *diff;
    struct pool_usages usages[SIDES];
    struct call_sites *sites[SIDES];
    struct side_source sources[SIDES];
    struct parts_table parts;
    size_t cause_capacity;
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

/* Both sides get the same application, or equal stacks could have different call sites. */
static bool find_call_sites(struct diff_builder *builder)
{
    const struct compared *sides = builder->diff->comparison.sides;
    const struct profile *profiles[SIDES] = {sides[BEFORE].profile, sides[AFTER].profile};
    struct application application;
    if (application_find(&application, profiles, SIDES))
        for (enum side side = BEFORE; side < SIDES; side++)
            builder->sites[side] = call_sites_of_application(profiles[side], &application);
    application_clear(&application);
    return builder->sites[BEFORE] && builder->sites[AFTER];
}

static bool analyse_side(struct diff_builder *builder, enum side side)
{
    struct diff *diff = builder->diff;
    const struct profile *profile = diff->comparison.sides[side].profile;
    if (!pool_usages_find(&builder->usages[side], profile, builder->sites[side]))
        return false;
    const struct pool_usages *usages = &builder->usages[side];
    diff->ticks[side] = diff->comparison.with_idle ? usages->focused_ticks : usages->busy_ticks;
    if (!diff->comparison.with_idle)
        diff->idle_ticks_left_out[side] =
            profile->totals.ticks - usages->busy_ticks - usages->unfocused_busy_ticks;
    return true;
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

double diff_value_of(const struct diff *diff, enum side side, uint64_t ticks)
{
    const struct tick_value *tick = &diff->tick_values[side];
    return (double)ticks * (double)tick->numerator / (double)tick->denominator;
}

static bool add_pool(struct diff_builder *builder, enum side side, const struct pool_usage *usage)
{
    struct diff *diff = builder->diff;
    /* Time that is outside the filter or the focus is in no cause and no stack, so it is left out here too.
     */
    uint64_t ticks = diff->comparison.with_idle ? usage->focused_ticks : usage->focused_busy_ticks;
    if (ticks == 0)
        return true;
    uint32_t id = strings_intern(&builder->pools, usage->name, NO_BUDGET);
    if (id == NO_ID)
        return false;
    diff->pool_count = builder->pools.index.count;
    diff->pools[id].name = usage->name;
    for (enum side each = BEFORE; each < SIDES; each++) /* the pool may be idle on the other side */
        diff->pools[id].queues[each] = queue_usage_of(diff->comparison.sides[each].profile, usage->name);
    diff->pools[id].values[side] = diff_value_of(diff, side, ticks);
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

static bool add_empty_cause(struct diff_builder *builder)
{
    struct diff *diff = builder->diff;
    if (diff->cause_count == builder->cause_capacity) {
        builder->cause_capacity = 2 * builder->cause_capacity + 1;
        struct cause_change *grown = realloc(diff->causes, builder->cause_capacity * sizeof *grown);
        if (!grown)
            return false;
        diff->causes = grown;
    }
    diff->causes[diff->cause_count++] = (struct cause_change){0};
    return true;
}

/* The index in diff->causes that the sample counts for. NO_ID if memory is short. */
static uint32_t index_of_cause(struct diff_builder *builder, const struct profile *profile,
                               const struct sample *sample, struct call_site site)
{
    struct cause_key key;
    if (!cause_key_of_sample(&key, &builder->names, sample, site))
        return NO_ID;
    key.site.line = 0;
    if (!translate_name(builder, profile, &key.site.function))
        return NO_ID;
    if (!translate_name(builder, profile, &key.site.callee))
        return NO_ID;
    uint32_t index = table_intern(&builder->keys, &key, NO_BUDGET);
    if (index == builder->diff->cause_count && !add_empty_cause(builder))
        return NO_ID;
    return index;
}

static void widen_line_range(struct cause_change *change, uint32_t line)
{
    /* Running time is spread over the whole method, so its range of lines would say nothing. */
    if ((int32_t)line <= 0 || change->state == STATE_RUNNING || change->state == STATE_PAUSED)
        return;
    if (change->site.line == 0 || line < change->site.line)
        change->site.line = line;
    if (line > change->last_line)
        change->last_line = line;
}

static bool add_sample(struct diff_builder *builder, enum side side, const struct sample *sample)
{
    struct diff *diff = builder->diff;
    const struct profile *profile = diff->comparison.sides[side].profile;
    struct call_site site = call_site_of(builder->sites[side], sample->stack);
    uint32_t index = index_of_cause(builder, profile, sample, site);
    if (index == NO_ID)
        return false;
    struct cause_change *change = &diff->causes[index];
    if (change->ticks[side] == 0) { /* AFTER's lines replace BEFORE's */
        *change = (struct cause_change){
            .lock = sample->labels.lock.type,
            .state = sample->labels.state,
            .ticks = {[BEFORE] = change->ticks[BEFORE]},
            .profile = profile,
            .site = cause_site(sample->labels.state, site),
        };
        change->site.line = 0;
    }
    change->ticks[side] += sample->ticks;
    widen_line_range(change, site.line);
    return parts_table_add(&builder->parts, index, side, sample);
}

static bool add_side(struct diff_builder *builder, enum side side)
{
    struct diff *diff = builder->diff;
    diff->tick_values[side] = value_of_tick(diff, side);
    diff->totals[side] = diff_value_of(diff, side, diff->ticks[side]);
    builder->sources[side] =
        (struct side_source){.sites = builder->sites[side], .tick_value = diff_value_of(diff, side, 1)};
    for (size_t i = 0; i < builder->usages[side].count; i++)
        if (!add_pool(builder, side, &builder->usages[side].pools[i]))
            return false;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(diff->comparison.sides[side].profile, &cursor, &sample);) {
        if (sample.labels.out_of_focus || (sample.labels.idle && !diff->comparison.with_idle))
            continue;
        if (diff->ignores_states)
            drop_state_and_lock(&sample);
        if (!add_sample(builder, side, &sample))
            return false;
    }
    return true;
}

static void finish_cause(struct diff_builder *builder, uint32_t index)
{
    struct cause_change *change = &builder->diff->causes[index];
    for (enum side side = BEFORE; side < SIDES; side++)
        change->values[side] = diff_value_of(builder->diff, side, change->ticks[side]);
    change->parts = parts_table_find(&builder->parts, index);
    change->pool = change->parts.pools.largest[0].name;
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
    if (!find_call_sites(builder))
        return false;
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (!analyse_side(builder, side))
            return false;
        max_pools += builder->usages[side].count;
    }
    if (!latency_diff_find(&diff->latency, builder->sites))
        return false;
    diff->pools = calloc(max_pools + 1, sizeof *diff->pools);
    if (!diff->pools)
        return false;
    for (enum side side = BEFORE; side < SIDES; side++)
        if (!add_side(builder, side))
            return false;
    const struct profile *profiles[SIDES] = {diff->comparison.sides[BEFORE].profile,
                                             diff->comparison.sides[AFTER].profile};
    if (!wait_changes_find(&diff->waits, profiles, builder->sources))
        return false;
    for (uint32_t index = 0; index < diff->cause_count; index++)
        finish_cause(builder, index);
    qsort(diff->pools, diff->pool_count, sizeof *diff->pools, compare_pools);
    if (diff->cause_count > 0)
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
    builder.parts = parts_table_empty(builder.sources);
    bool ok = build(&builder);
    for (enum side side = BEFORE; side < SIDES; side++) {
        pool_usages_clear(&builder.usages[side]);
        call_sites_free(builder.sites[side]);
    }
    parts_table_clear(&builder.parts);
    strings_clear(&builder.pools);
    table_clear(&builder.keys);
    strings_clear(&builder.names);
    return ok;
}

void diff_clear(struct diff *diff)
{
    latency_diff_clear(&diff->latency);
    free(diff->pools);
    free(diff->causes);
    wait_changes_clear(&diff->waits);
    *diff = (struct diff){0};
}
