#include "analysis/trigger/spike_watch.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/time/pauses.h"
#include "analysis/time/time_series.h"
#include "analysis/trigger/spike_rules.h"
#include "base/hash.h"
#include "base/text.h"
#include "profile/request/latency.h"

/* The first word of a series' key. */
enum { KEY_CAUSE = 1, KEY_BUSY, KEY_TASKS, KEY_PAUSED, KEY_STACKLESS };

#define TOP_RANK (UINT64_MAX / 4)
#define MAX_SPIKE_NS (3600 * NS_PER_S) /* after that, the new level is the usual one */

enum {
    MIN_WAITING_OF_JOB = 20,  /* more threads than a periodic job usually has */
    MIN_WEIGHTED_SAMPLES = 3, /* as in spikes.c */
};

struct spike_search {
    struct level_history *history;
    const struct window_check *check;
    struct series_index index;
    struct run *runs;      /* of one series of the window */
    uint64_t bucket_ticks; /* of the history, and so the level of one thread */
    uint32_t widening;     /* the history's buckets in each of the window's, which widen if memory is short */
};

static const char *pool_name_of(const struct spike_search *search, struct series_id id)
{
    return strings_text(&search->index.names, id.pool->name);
}

static uint64_t key_of(const struct spike_search *search, struct series_id id)
{
    if (id.kind != SERIES_CAUSE)
        return key_with_text(KEY_BUSY, pool_name_of(search, id));
    const struct cause_key *cause = &id.cause->key;
    uint64_t key = hash_word(key_with_text(KEY_CAUSE, pool_name_of(search, id)), cause->state);
    key = key_with_text(key, cause->lock == NO_ID ? NULL : strings_text(&search->index.names, cause->lock));
    return key_with_site(key, search->check->profile, &cause->site);
}

/* Time without a stack may be that of any cause. */
static bool has_stack(const struct profile *profile, const struct call_site *site)
{
    if (site->function == NO_ID)
        return false;
    const char *function = strings_text(&profile->tree.names, site->function);
    return strcmp(function, OVERFLOW_NAME) != 0 && !starts_with(function, UNKNOWN_FRAME_PREFIX);
}

/* Fills search->runs in the history's buckets, and returns their number. */
static size_t read_runs(const struct spike_search *search, struct series_id id)
{
    size_t count = series_read(&search->index, id, search->runs);
    for (struct run *run = search->runs; run < search->runs + count; run++)
        *run = (struct run){.first_bucket = run->first_bucket * search->widening,
                            .buckets = run->buckets * search->widening,
                            .ticks_each = run->ticks_each / search->widening};
    return count;
}

static uint64_t highest_level(const struct run *runs, size_t count)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = max_u64(highest, runs[i].ticks_each);
    return highest;
}

static void set_levels(const struct spike_search *search, uint64_t key, uint64_t rank, size_t run_count)
{
    struct tracked_series *series = level_history_track(search->history, key, rank);
    for (size_t i = 0; i < run_count; i++)
        level_history_set(search->history, series, search->runs[i]);
}

static uint32_t window_buckets(const struct level_history *history)
{
    return (uint32_t)max_u64(history->end_bucket - history->first_new_bucket, 1);
}

static void set_whole_window(struct level_history *history, uint64_t key, uint64_t rank, uint64_t level)
{
    struct run run = {.buckets = window_buckets(history), .ticks_each = level};
    level_history_set(history, level_history_track(history, key, rank), run);
}

/* A cause gets a series once it has had a whole thread. Until then it counts as having none. */
static void add_causes(const struct spike_search *search)
{
    uint64_t stackless_ticks = 0;
    for (uint32_t cause = 0; cause < search->index.causes.count; cause++) {
        struct series_id id = series_of_cause(&search->index, cause);
        size_t count = read_runs(search, id);
        uint64_t highest = highest_level(search->runs, count);
        if (has_stack(search->check->profile, &id.cause->key.site)) {
            set_levels(search, key_of(search, id), highest >= search->bucket_ticks ? highest : 0, count);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            stackless_ticks += search->runs[i].buckets * search->runs[i].ticks_each;
    }
    set_whole_window(search->history, KEY_STACKLESS, TOP_RANK,
                     stackless_ticks / window_buckets(search->history));
}

static struct series_id busy_series(const struct spike_search *search, uint32_t pool)
{
    return (struct series_id){.kind = SERIES_POOL_BUSY, .pool = table_row(&search->index.pools, pool)};
}

static void add_pools(const struct spike_search *search)
{
    for (uint32_t pool = 0; pool < search->index.pools.count; pool++) {
        struct series_id id = busy_series(search, pool);
        if (id.pool->busy_ticks == 0)
            continue;
        size_t count = read_runs(search, id);
        set_levels(search, key_of(search, id), highest_level(search->runs, count), count);
    }
}

/* The requests that each pool has finished, by the id of its name in the index. NULL if memory is short. */
static double *count_requests(const struct spike_search *search)
{
    double *counts = calloc(search->index.names.index.count + (size_t)1, sizeof *counts);
    struct latency_row row;
    for (size_t cursor = 0; counts && profile_next_latency(search->check->profile, &cursor, &row);) {
        uint32_t name = strings_find(&search->index.names, row.pool);
        if (name != NO_ID && !(row.flags & LATENCY_IS_OPEN))
            counts[name] += row.count + row.unseen;
    }
    return counts;
}

/* The rate is the executor's, which is exact, or else that of the requests. */
static void add_rates(const struct spike_search *search, const struct pool_usages *usages)
{
    double *requests = count_requests(search);
    double seconds = (double)search->check->profile->times.duration_ns / NS_PER_S;
    for (const struct pool_usage *usage = usages->pools; usage < usages->pools + usages->count; usage++) {
        double per_s = usage->queue.tasks_per_s;
        uint32_t name = strings_find(&search->index.names, usage->name);
        if (per_s < 0 && requests && name != NO_ID)
            per_s = requests[name] / seconds;
        uint64_t rank = max_u64(usage->busy_ticks / window_buckets(search->history), search->bucket_ticks);
        if (per_s >= 1)
            set_whole_window(search->history, key_with_text(KEY_TASKS, usage->name), rank, (uint64_t)per_s);
    }
    free(requests);
}

static void add_pauses(const struct spike_search *search)
{
    struct tracked_series *series = level_history_track(search->history, KEY_PAUSED, TOP_RANK);
    uint32_t buckets = window_buckets(search->history);
    for (uint32_t bucket = buckets - (uint32_t)min_u64(buckets, HISTORY_BUCKETS); bucket < buckets;
         bucket++) {
        struct pauses pauses;
        pauses_find(&pauses, search->check->profile,
                    (struct tick_range){bucket * search->bucket_ticks, search->bucket_ticks});
        level_history_set(search->history, series, (struct run){bucket, 1, pauses.all.sum / NS_PER_MS});
    }
}

/* The highest level of a series in the buckets from first up to end, counted as by level_history_at. */
static uint64_t highest_between(const struct level_history *history, const struct tracked_series *series,
                                uint32_t first, uint32_t end)
{
    uint64_t highest = 0;
    for (uint32_t bucket = first; bucket < end; bucket++)
        highest = max_u64(highest, level_history_at(history, series, bucket));
    return highest;
}

static uint32_t first_of_window(const struct level_history *history)
{
    return level_history_length(history) - (uint32_t)min_u64(window_buckets(history), HISTORY_BUCKETS);
}

static struct spike_evidence evidence_for(const struct spike_search *search, struct series_id id,
                                          const struct tracked_series *threads)
{
    const struct level_history *history = search->history;
    const struct profile *profile = search->check->profile;
    struct spike_evidence evidence = {
        .history = history,
        .threads = threads,
        .busy = level_history_find(history, key_with_text(KEY_BUSY, pool_name_of(search, id))),
        .tasks = level_history_find(history, key_with_text(KEY_TASKS, pool_name_of(search, id))),
        .paused_ms = level_history_find(history, KEY_PAUSED),
        .one_thread = search->bucket_ticks,
        .bucket_ns = (int64_t)search->bucket_ticks * profile->times.interval_ns,
        .uncertain_level = history->lost_rank,
    };
    if (id.kind == SERIES_CAUSE)
        evidence.uncertain_level +=
            highest_between(history, level_history_find(history, KEY_STACKLESS), 0, first_of_window(history));
    if (id.pool->has_virtual_threads && profile->sampling.max_weight > 1)
        evidence.uncertain_level +=
            MIN_WEIGHTED_SAMPLES * profile->sampling.max_weight * search->bucket_ticks;
    return evidence;
}

struct series_filter {
    const struct series_index *index;
    struct series_id id;
};

static uint64_t ticks_in_series(const void *context, const struct sample *sample, size_t position)
{
    const struct series_filter *filter = context;
    return series_has_busy_sample(filter->index, filter->id, position) ? sample->ticks : 0;
}

/* A job wakes a pool that was idle. It has a few threads, or they run; and no other pool's lock holds them
 * up. */
static bool looks_like_job(const struct symptom *symptom)
{
    const struct cause *cause = symptom->cause;
    if (!cause)
        return true;
    if (symptom->blocker && cause->owners[0].kind == HOP_LOCK && strcmp(symptom->blocker, symptom->pool) != 0)
        return false;
    return cause->state == STATE_RUNNING || symptom->size < MIN_WAITING_OF_JOB;
}

/* The result may point to *cause. */
static struct symptom symptom_of(const struct spike_search *search, struct series_id id, struct peak peak,
                                 struct cause *cause)
{
    struct symptom symptom = {
        .pool = pool_name_of(search, id),
        .size = (double)peak.level / (double)search->bucket_ticks,
        .usual_threads = (double)peak.usual / (double)search->bucket_ticks,
        .is_spread = id.kind == SERIES_POOL_BUSY,
    };
    struct series_filter filter = {.index = &search->index, .id = id};
    if (largest_cause_find(cause, search->check,
                           (struct cause_query){.ticks_of = ticks_in_series, .context = &filter})) {
        symptom.cause = cause;
        symptom.blocker = blocker_of(cause);
    }
    return symptom;
}

static void report(const struct spike_search *search, struct series_id id,
                   const struct tracked_series *series, struct symptom *symptom)
{
    const struct window_check *check = search->check;
    uint64_t age_ticks = (search->history->end_bucket - series->spike_bucket) * search->bucket_ticks;
    symptom->kind = TRIGGER_SPIKE;
    symptom->key = key_of(search, id);
    symptom->age_ns = (int64_t)age_ticks * check->profile->times.interval_ns;
    check->report(check->context, check->profile, symptom);
}

static bool report_new_spike(const struct spike_search *search, struct series_id id,
                             struct tracked_series *series)
{
    const struct level_history *history = search->history;
    struct spike_evidence evidence = evidence_for(search, id, series);
    struct trigger_spike spike;
    if (!trigger_spike_find(&spike, &evidence))
        return false;
    struct cause cause;
    struct symptom symptom = symptom_of(search, id, spike.peak, &cause);
    if (spike.may_be_job && looks_like_job(&symptom))
        return false;
    series->spike_bucket = history->end_bucket - level_history_length(history) + spike.peak.first_bucket;
    series->spike_end_level = (spike.peak.level + spike.peak.usual) / 2;
    series->spike_usual_level = spike.peak.usual;
    report(search, id, series, &symptom);
    return true;
}

/* A long spike becomes the usual level of the history, so its end is told by the level at which it began. */
static void report_lasting_spike(const struct spike_search *search, struct series_id id,
                                 struct tracked_series *series, uint64_t highest)
{
    uint64_t age_ticks = (search->history->end_bucket - series->spike_bucket) * search->bucket_ticks;
    if (highest < series->spike_end_level ||
        (int64_t)age_ticks * search->check->profile->times.interval_ns > MAX_SPIKE_NS) {
        series->spike_end_level = 0;
        return;
    }
    struct cause cause;
    struct peak peak = {.level = highest, .usual = series->spike_usual_level};
    struct symptom symptom = symptom_of(search, id, peak, &cause);
    symptom.has_lasted = true;
    report(search, id, series, &symptom);
}

static void check_series(const struct spike_search *search, struct series_id id)
{
    const struct level_history *history = search->history;
    struct tracked_series *series = level_history_find(history, key_of(search, id));
    if (!series)
        return;
    uint64_t highest =
        highest_between(history, series, first_of_window(history), level_history_length(history));
    if (highest >= trigger_spike_min_level(search->bucket_ticks) && report_new_spike(search, id, series))
        return;
    if (series->spike_end_level > 0)
        report_lasting_spike(search, id, series, highest);
}

/* Causes come before whole pools, since they say more. */
static void check_all_series(const struct spike_search *search)
{
    for (uint32_t cause = 0; cause < search->index.causes.count; cause++)
        check_series(search, series_of_cause(&search->index, cause));
    for (uint32_t pool = 0; pool < search->index.pools.count; pool++)
        if (busy_series(search, pool).pool->busy_ticks > 0)
            check_series(search, busy_series(search, pool));
}

/* Few threads may show a pause, since those that wait go on waiting. Several pauses within 5 s add up. */
static void check_pauses(const struct spike_search *search)
{
    const struct level_history *history = search->history;
    const struct window_check *check = search->check;
    const struct tracked_series *series = level_history_find(history, KEY_PAUSED);
    int64_t bucket_ns = (int64_t)search->bucket_ticks * check->profile->times.interval_ns;
    uint32_t length = level_history_length(history);
    int64_t span_ns = (int64_t)max_u64(5 * NS_PER_S, (uint64_t)check->profile->times.duration_ns);
    struct symptom symptom = {.kind = TRIGGER_SPIKE, .key = KEY_PAUSED};
    uint64_t paused_ms = 0;
    for (uint32_t back = 1; back <= length && back * bucket_ns <= span_ns; back++) {
        uint64_t level = level_history_at(history, series, length - back);
        paused_ms += level;
        if (level > 0)
            symptom.age_ns = back * bucket_ns;
    }
    symptom.size = (double)paused_ms / 1000;
    int64_t paused_ns = (int64_t)paused_ms * NS_PER_MS;
    if (paused_ns >= LONG_PAUSE_NS && 2 * paused_ns >= symptom.age_ns)
        check->report(check->context, check->profile, &symptom);
}

/* Ends the spikes of series that have no time in the window, and so are not checked. */
static void end_vanished_spikes(const struct level_history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        struct tracked_series *series = history->slots[i].series;
        if (series->spike_end_level > 0 &&
            highest_between(history, series, first_of_window(history), level_history_length(history)) == 0)
            series->spike_end_level = 0;
    }
}

bool spike_watch_check(struct level_history *history, const struct window_check *check,
                       const struct pool_usages *usages)
{
    const struct profile *profile = check->profile;
    struct spike_search search = {
        .history = history, .check = check, .bucket_ticks = trigger_bucket_ticks(profile->times.interval_ns)};
    uint64_t buckets = duration_in_ticks(&profile->times) / search.bucket_ticks;
    search.widening = (uint32_t)(profile->timeline.bucket_ticks / search.bucket_ticks);
    if (buckets == 0 || search.widening == 0)
        return buckets == 0;
    bool ok = series_index_init(&search.index, profile, check->sites);
    search.runs = calloc(profile->timeline.buckets + (size_t)1, sizeof *search.runs);
    ok = ok && search.runs;
    if (ok) {
        level_history_advance(history, buckets);
        add_pauses(&search);
        add_pools(&search);
        add_rates(&search, usages);
        add_causes(&search);
        check_pauses(&search);
        check_all_series(&search);
        end_vanished_spikes(history);
    }
    free(search.runs);
    series_index_clear(&search.index);
    return ok;
}
