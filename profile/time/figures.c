#include "profile/time/figures.h"

#include <string.h>

#include "profile/time/timeline.h"

static uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a + min_u64(b, UINT64_MAX - a);
}

void figure_add(struct figure *total, struct figure figure)
{
    total->count = saturating_add(total->count, figure.count);
    total->sum = saturating_add(total->sum, figure.sum);
    total->max = max_u64(total->max, figure.max);
}

static uint64_t end_of(struct tick_range range)
{
    return saturating_add(range.first_tick, range.length);
}

/* How much of a value that is spread over `whole` falls before a tick within it, rounded up. */
static uint64_t value_before(uint64_t value, struct tick_range whole, uint64_t tick)
{
    __extension__ unsigned __int128 product = (unsigned __int128)value * (tick - whole.first_tick);
    return (uint64_t)((product + whole.length - 1) / whole.length);
}

struct figure figure_part(struct figure figure, struct tick_range whole, struct tick_range part)
{
    uint64_t first = max_u64(whole.first_tick, part.first_tick);
    uint64_t end = min_u64(end_of(whole), end_of(part));
    if (end <= first)
        return (struct figure){0};
    return (struct figure){
        .count = value_before(figure.count, whole, end) - value_before(figure.count, whole, first),
        .sum = value_before(figure.sum, whole, end) - value_before(figure.sum, whole, first),
        .max = figure.max,
    };
}

static bool is_zero(struct figure figure)
{
    return figure.count == 0 && figure.sum == 0 && figure.max == 0;
}

static enum figure_scope scope_of(const struct figure_key *key)
{
    return key->pool ? FIGURES_OF_POOLS : FIGURES_OF_JVM;
}

/* A store's keys may take a 64th of the limit, and so may its rows. The ceiling is above that of the stacks
 * and the timeline. The JVM's is also above that of the threads' labels, so that a full profile still records
 * pauses. */
static struct mem_budget budget_for_figures(struct profile *profile, const struct figure_store *store,
                                            size_t allocated_bytes)
{
    const size_t least_bytes = 4 << 10;
    const size_t most_bytes = 2 << 20;
    size_t own_bytes = profile->limit_bytes / (profile->is_supplement ? 4 : 64);
    own_bytes = min_u64(max_u64(own_bytes, least_bytes), most_bytes);
    size_t left_bytes = own_bytes - min_u64(allocated_bytes, own_bytes);
    size_t kept_bytes = profile->limit_bytes / (store == &profile->figures[FIGURES_OF_JVM] ? 32 : 12);
    struct mem_budget budget = budget_for_stacks(profile);
    budget.ceiling_bytes = min_u64(profile->limit_bytes - kept_bytes, *budget.used_bytes + left_bytes);
    return budget;
}

static struct mem_budget budget_for_keys(struct profile *profile, const struct figure_store *store)
{
    return budget_for_figures(profile, store,
                              store->texts.text_capacity + table_allocated_bytes(&store->texts.index) +
                                  table_allocated_bytes(&store->keys));
}

/* text may be NULL, and then *id is NO_ID. False if it does not fit. */
static bool intern_text(struct profile *profile, struct figure_store *store, const char *text, uint32_t *id)
{
    *id = text ? strings_intern(&store->texts, text, budget_for_keys(profile, store)) : NO_ID;
    return !text || *id != NO_ID;
}

static uint32_t intern_key(struct profile *profile, struct figure_store *store, const struct figure_key *key)
{
    struct figure_key_row row;
    if (!intern_text(profile, store, key->name, &row.name) ||
        !intern_text(profile, store, key->detail, &row.detail) ||
        !intern_text(profile, store, key->pool, &row.pool))
        return NO_ID;
    return table_intern(&store->keys, &row, budget_for_keys(profile, store));
}

static void double_buckets(struct figure_store *store)
{
    uint32_t count = store->rows.count;
    table_forget(&store->rows);
    for (uint32_t id = 0; id < count; id++) {
        struct figure_row old = *(const struct figure_row *)table_row(&store->rows, id);
        uint32_t to = table_intern(&store->rows,
                                   &(struct figure_row){.key = old.key, .bucket = old.bucket / 2}, NO_BUDGET);
        figure_add(&((struct figure_row *)table_row(&store->rows, to))->figure, old.figure);
    }
    store->bucket_ticks *= 2;
}

/* Makes the buckets at least as wide as the timeline's and as least_ticks, and makes them reach end_tick. */
static void widen(const struct profile *profile, struct figure_store *store, uint64_t least_ticks,
                  uint64_t end_tick)
{
    if (store->bucket_ticks == 0)
        store->bucket_ticks = max_u64(profile->timeline.bucket_ticks, 1);
    least_ticks = max_u64(least_ticks, profile->timeline.bucket_ticks);
    while (store->bucket_ticks < least_ticks || (end_tick - 1) / store->bucket_ticks >= MAX_BUCKETS)
        double_buckets(store);
    store->end_tick = max_u64(store->end_tick, end_tick);
}

/* False if the bucket's row does not fit. */
static bool add_to_bucket(struct profile *profile, struct figure_store *store, struct figure_row row)
{
    if (is_zero(row.figure))
        return true;
    uint32_t id = table_intern(&store->rows, &(struct figure_row){.key = row.key, .bucket = row.bucket},
                               budget_for_figures(profile, store, table_allocated_bytes(&store->rows)));
    if (id == NO_ID)
        return false;
    figure_add(&((struct figure_row *)table_row(&store->rows, id))->figure, row.figure);
    return true;
}

static void add_entry(struct profile *profile, const struct figure_entry *entry, uint64_t least_bucket_ticks)
{
    struct figure_store *store = &profile->figures[scope_of(&entry->key)];
    if (entry->when.length == 0 || is_zero(entry->figure))
        return;
    uint32_t key = intern_key(profile, store, &entry->key);
    if (key == NO_ID)
        return;
    uint64_t end = end_of(entry->when);
    widen(profile, store, least_bucket_ticks, end);
    for (uint64_t tick = entry->when.first_tick; tick < end;) {
        uint64_t bucket = tick / store->bucket_ticks;
        struct tick_range part = {tick, (bucket + 1) * store->bucket_ticks - tick};
        struct figure_row row = {key, (uint32_t)bucket, figure_part(entry->figure, entry->when, part)};
        if (add_to_bucket(profile, store, row))
            tick = end_of(part);
        else if (store->bucket_ticks < store->end_tick)
            double_buckets(store);
        else
            return;
    }
}

void profile_add_figure(struct profile *profile, const struct figure_key *key, struct figure figure,
                        struct tick_range when)
{
    add_entry(profile, &(struct figure_entry){*key, when, figure}, 1);
}

void profile_add_figure_entry(struct profile *profile, const struct figure_entry *entry)
{
    add_entry(profile, entry, entry->when.length);
}

static const char *text_or_null(const struct figure_store *store, uint32_t id)
{
    return id == NO_ID ? NULL : strings_text(&store->texts, id);
}

static struct figure_key key_at(const struct figure_store *store, uint32_t id)
{
    const struct figure_key_row *row = table_row(&store->keys, id);
    return (struct figure_key){text_or_null(store, row->name), text_or_null(store, row->detail),
                               text_or_null(store, row->pool)};
}

/* The stored tick that is the first of the profile's window. */
static uint64_t window_start(const struct profile *profile)
{
    return profile->window.first_bucket * profile->timeline.bucket_ticks;
}

/* The last bucket ends with the last figure. */
static struct tick_range range_of_bucket(const struct figure_store *store, uint64_t bucket)
{
    uint64_t first = bucket * store->bucket_ticks;
    return (struct tick_range){first, min_u64(store->bucket_ticks, store->end_tick - first)};
}

/* `when` is in stored ticks. */
static void add_up_key(const struct figure_store *store, uint32_t key, struct tick_range when,
                       struct figure *total)
{
    uint64_t end = min_u64(end_of(when), store->end_tick);
    for (uint64_t bucket = when.first_tick / store->bucket_ticks; bucket * store->bucket_ticks < end;
         bucket++) {
        uint32_t id = table_find(&store->rows, &(struct figure_row){.key = key, .bucket = (uint32_t)bucket});
        if (id == NO_ID)
            continue;
        const struct figure_row *row = table_row(&store->rows, id);
        figure_add(total, figure_part(row->figure, range_of_bucket(store, bucket), when));
    }
}

static bool is_wanted(const struct profile *profile, const struct figure_key *stored,
                      const struct figure_key *wanted)
{
    if (wanted->detail && (!stored->detail || strcmp(stored->detail, wanted->detail) != 0))
        return false;
    if (!wanted->pool)
        return true;
    const char *pool = stored->pool;
    if (profile->joins)
        pool = pool_joined_name(profile->joins, profile, pool);
    return pool && strcmp(pool, wanted->pool) == 0;
}

struct figure profile_figure_during(const struct profile *profile, const struct figure_key *key,
                                    struct tick_range when)
{
    const struct figure_store *store = &profile->figures[scope_of(key)];
    uint32_t name = strings_find(&store->texts, key->name);
    when.first_tick = saturating_add(when.first_tick, window_start(profile));
    struct figure total = {0};
    for (uint32_t id = 0; id < store->keys.count; id++) {
        const struct figure_key_row *row = table_row(&store->keys, id);
        if (row->name != name)
            continue;
        struct figure_key stored = key_at(store, id);
        if (is_wanted(profile, &stored, key))
            add_up_key(store, id, when, &total);
    }
    return total;
}

struct figure profile_figure(const struct profile *profile, const struct figure_key *key)
{
    return profile_figure_during(profile, key, (struct tick_range){0, UINT64_MAX});
}

bool profile_next_figure_key(const struct profile *profile, size_t *cursor, struct figure_key *key)
{
    size_t index = (*cursor)++;
    for (enum figure_scope scope = 0; scope < FIGURE_SCOPES; scope++) {
        const struct figure_store *store = &profile->figures[scope];
        if (index < store->keys.count) {
            *key = key_at(store, (uint32_t)index);
            return true;
        }
        index -= store->keys.count;
    }
    return false;
}

/* The index runs through the rows of each store. `when` is in stored ticks. False past the end. */
static bool entry_at(const struct profile *profile, size_t index, struct figure_entry *entry)
{
    for (enum figure_scope scope = 0; scope < FIGURE_SCOPES; scope++) {
        const struct figure_store *store = &profile->figures[scope];
        if (index < store->rows.count) {
            const struct figure_row *row = table_row(&store->rows, (uint32_t)index);
            *entry = (struct figure_entry){key_at(store, row->key), range_of_bucket(store, row->bucket),
                                           row->figure};
            return true;
        }
        index -= store->rows.count;
    }
    return false;
}

bool figure_entry_clip(struct figure_entry *entry, struct tick_range window)
{
    uint64_t first = max_u64(entry->when.first_tick, window.first_tick);
    uint64_t end = min_u64(end_of(entry->when), end_of(window));
    if (end <= first)
        return false;
    entry->figure = figure_part(entry->figure, entry->when, window);
    entry->when = (struct tick_range){first - window.first_tick, end - first};
    return true;
}

bool profile_next_figure(const struct profile *profile, size_t *cursor, struct figure_entry *entry)
{
    while (entry_at(profile, (*cursor)++, entry))
        if (figure_entry_clip(entry, (struct tick_range){window_start(profile), UINT64_MAX}))
            return true;
    return false;
}
