#include "profile/merge.h"

#include "base/minmax.h"
#include "profile/merge_requests.h"
#include "profile/time/figures.h"
#include "profile/time/timeline.h"

struct tick_range merge_window(const struct profile_times *times, uint64_t bucket_ticks,
                               struct tick_range wanted)
{
    uint64_t width = bucket_ticks;
    uint64_t duration = duration_in_ticks(times);
    if (width == 0)
        return (struct tick_range){0, duration};
    if (wanted.first_tick >= duration || wanted.length == 0)
        return (struct tick_range){0};
    uint64_t first = wanted.first_tick / width * width;
    uint64_t end = wanted.first_tick + min_u64(wanted.length, duration - wanted.first_tick);
    return (struct tick_range){first, min_u64((end + width - 1) / width * width, duration) - first};
}

struct tick_range profile_window(const struct profile *profile, struct tick_range wanted)
{
    return merge_window(&profile->times, profile->timeline.bucket_ticks, wanted);
}

/* Adds consecutive buckets of `from` to the timeline of `to`. The last bucket of `from` may be short. */
static void add_buckets(struct merger *merger, uint32_t sample, uint64_t bucket, uint64_t buckets,
                        uint64_t ticks_each)
{
    uint64_t first = bucket * merger->width;
    uint64_t length = buckets * merger->width;
    if (merger->duration > first)
        length = min_u64(length, merger->duration - first);
    struct tick_range when = {merger->merge->offset + (first - merger->first) * merger->scale,
                              length * merger->scale};
    timeline_add(merger->to, sample, ticks_each * buckets * merger->scale, when);
}

/* The part of the run that lies in the window. */
static struct run clip(const struct merger *merger, struct run run)
{
    uint64_t first = merger->first / merger->width;
    uint64_t end = min_u64(merger->end / merger->width + (merger->end % merger->width != 0),
                           (uint64_t)run.first_bucket + run.buckets);
    first = max_u64(first, run.first_bucket);
    return (struct run){(uint32_t)first, end > first ? (uint32_t)(end - first) : 0, run.ticks_each};
}

/* A run is added as one range only if the old buckets nest in the new ones, so that each new bucket gets a
 * whole number of ticks. Otherwise it is added bucket by bucket. Its last bucket always is, as it may be
 * short.
 */
static void add_run(struct merger *merger, uint32_t sample, struct run run)
{
    bool nests = merger->to->timeline.bucket_ticks % (merger->width * merger->scale) == 0;
    uint32_t whole = nests && run.buckets > 1 ? run.buckets - 1 : 0;
    if (whole > 0)
        add_buckets(merger, sample, run.first_bucket, whole, run.ticks_each);
    for (uint32_t i = whole; i < run.buckets; i++)
        add_buckets(merger, sample, run.first_bucket + i, 1, run.ticks_each);
}

static void add_sample(struct merger *merger, struct sample *sample, const struct runs *runs)
{
    size_t count = 0;
    const struct run *all = merger->width ? runs_of(runs, sample, &count) : NULL;
    uint64_t ticks = merger->width ? 0 : sample->ticks;
    for (size_t i = 0; i < count; i++)
        ticks += clip(merger, all[i]).buckets * all[i].ticks_each;
    ticks *= merger->scale;
    const struct merge *merge = merger->merge;
    if (ticks == 0)
        return;
    if (merge->choose && !merge->choose(merge->context, &sample->labels, sample->stack, ticks))
        return;
    merger_copy_stacks(merger, sample);
    if (!merger->width) {
        profile_add(merger->to, &sample->labels, sample->stack, ticks);
        return;
    }
    uint32_t id = samples_add(merger->to, &sample->labels, sample->stack, ticks);
    for (size_t i = 0; i < count; i++)
        add_run(merger, id, clip(merger, all[i]));
}

/* Adds a part (0 to 1) of each pool's figures. It skips pools whose name `to` does not have, since repeated
 * merging would otherwise keep every pool for ever. Homes need no merging: the samples carry them. */
static void add_pools(const struct merger *merger, double part)
{
    const struct profile *from = merger->from;
    struct profile *to = merger->to;
    for (uint32_t id = 0; id < from->pools.count; id++) {
        const struct pool_row *row = table_row(&from->pools, id);
        const char *name = strings_text(&from->labels[LABELS_POOL].names, row->name);
        if (!profile_knows_name(to, name))
            continue;
        struct pool_facts facts = pool_facts_of_part(profile_facts_of_row(from, row), part);
        facts.filtered_out_ticks *= merger->scale;
        facts.left_filter_ticks *= merger->scale;
        profile_add_facts(to, name, &facts);
    }
}

/* Adds the figures over time within the window, but not those of a pool whose samples were all left out. */
static void add_figures(const struct merger *merger)
{
    const struct merge *merge = merger->merge;
    struct figure_entry entry;
    for (size_t cursor = 0; profile_next_figure(merger->from, &cursor, &entry);) {
        if (!figure_entry_clip(&entry, (struct tick_range){merger->first, merger->end - merger->first}))
            continue;
        const char *home = entry.key.pool ? profile_home_of_pool(merger->from, entry.key.pool) : NULL;
        if (home) /* `to` does not get the homes themselves */
            entry.key.pool = home;
        if (entry.key.pool && merge->rename_pool)
            entry.key.pool = merge->rename_pool(merge->context, entry.key.pool);
        if (entry.key.pool && merge->choose && !profile_knows_name(merger->to, entry.key.pool))
            continue;
        entry.when.first_tick = merge->offset + entry.when.first_tick * merger->scale;
        entry.when.length *= merger->scale;
        profile_add_figure_entry(merger->to, &entry);
    }
}

/* Copies the rows as merge->choose_hang_row changes them. False if it wants none of them. */
static bool choose_hang_rows(const struct hang *hang, const struct merge *merge, struct hang_row *rows)
{
    bool is_wanted = hang->held_up > 0; /* the threads behind it may be wanted, and have no rows */
    for (uint32_t i = 0; i < hang->row_count; i++) {
        rows[i] = hang->rows[i];
        if (!merge->choose_hang_row || merge->choose_hang_row(merge->context, &rows[i]))
            is_wanted = true;
        else
            rows[i].is_outside = true;
    }
    return is_wanted;
}

static void add_hangs(struct merger *merger)
{
    const struct merge *merge = merger->merge;
    int64_t first_tick = (int64_t)merge->window.first_tick;
    int64_t end_tick = merge->window.length ? first_tick + (int64_t)merge->window.length : INT64_MAX;
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(merger->from, &cursor, &hang);) {
        struct hang_row rows[MAX_HANG_ROWS];
        if (!hang_clip(&hang, first_tick, end_tick) || !choose_hang_rows(&hang, merge, rows))
            continue;
        for (uint32_t i = 0; i < hang.row_count; i++)
            rows[i].stack = stack_remap_id(&merger->remap, rows[i].stack);
        hang.rows = rows;
        hang.first_tick = merged_tick(hang.first_tick, merge);
        hang.end_tick = merged_tick(hang.end_tick, merge);
        profile_add_hang(merger->to, &hang);
    }
}

bool profile_next_heavy_sample(const struct profile *profile, struct heavy_cursor *cursor,
                               struct sample *sample)
{
    /* Each round takes the samples with fewer ticks than one bound, and at least as many as the next. */
    static const uint64_t bounds[] = {UINT64_MAX, 16384, 1024, 128, 16, 4, 2, 1};
    for (; cursor->round + 1 < sizeof bounds / sizeof *bounds; cursor->round++, cursor->position = 0)
        while (profile_next_sample(profile, &cursor->position, sample))
            if (sample->ticks < bounds[cursor->round] && sample->ticks >= bounds[cursor->round + 1])
                return true;
    return false;
}

static void add_samples(struct merger *merger, const struct runs *runs)
{
    struct sample sample;
    if (merger->merge->heaviest_first) {
        for (struct heavy_cursor cursor = {0}; profile_next_heavy_sample(merger->from, &cursor, &sample);)
            add_sample(merger, &sample, runs);
        return;
    }
    for (size_t cursor = 0; profile_next_sample(merger->from, &cursor, &sample);)
        add_sample(merger, &sample, runs);
}

void profile_merge_runs(struct profile *to, const struct profile *from, const struct runs *runs,
                        const struct merge *merge)
{
    struct tick_range window = merge->window;
    struct merger merger = {
        .from = from,
        .to = to,
        .remap = {.from = &from->tree, .to = &to->tree},
        .merge = merge,
        .scale = merge->scale ? merge->scale : 1,
        .width = from->timeline.bucket_ticks,
        .first = window.first_tick,
        .end = window.length ? window.first_tick + window.length : UINT64_MAX,
        .duration = duration_in_ticks(&from->times),
    };
    timeline_widen(to, merger.width * merger.scale);
    if (merge->makes_samples_of_steps)
        merger_add_steps(&merger);
    else
        add_samples(&merger, runs);
    add_pools(&merger,
              window.length && merger.duration ? (double)window.length / (double)merger.duration : 1);
    add_figures(&merger);
    add_hangs(&merger);
    merger_add_requests(&merger);
    stack_remap_clear(&merger.remap);
}

bool profile_merge(struct profile *to, const struct profile *from, const struct merge *merge,
                   struct error *err)
{
    struct runs *runs = runs_new(from);
    if (!runs)
        return fail(err, "out of memory for a timeline");
    profile_merge_runs(to, from, runs, merge);
    runs_free(runs);
    return true;
}

void profile_copy_homes(struct profile *to, const struct profile *from)
{
    const struct string_table *names = &from->labels[LABELS_POOL].names;
    for (uint32_t id = 0; id < from->pools.count; id++) {
        const struct pool_row *row = table_row(&from->pools, id);
        if (row->home != NO_ID)
            profile_set_home(to, strings_text(names, row->name), strings_text(names, row->home));
    }
}

struct profile *profile_new_supplement(const struct profile *profile, size_t limit_bytes, struct error *err)
{
    struct profile *supplement = profile_new(limit_bytes, err);
    if (!supplement)
        return NULL;
    supplement->is_supplement = true;
    profile_begin_timeline(supplement, profile->timeline.bucket_ticks);
    return supplement;
}

bool profile_take_supplement(struct profile *profile, const struct profile *supplement)
{
    if (!profile_merge(profile, supplement, &(struct merge){0}, &(struct error){0}))
        return false;
    profile_copy_homes(profile, supplement); /* they also apply to the ticks from before the supplement */
    return true;
}
