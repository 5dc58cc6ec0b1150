#include "input/combine/time_align.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "input/reader/limits.h"
#include "profile/merge.h"
#include "profile/model.h"

struct clock_text clock_text_of(int64_t unix_ns)
{
    struct clock_text made = {""};
    struct tm local;
    if (localtime_r(&(time_t){unix_ns / NS_PER_S}, &local))
        strftime(made.text, sizeof made.text, "%Y-%m-%dT%H:%M:%S", &local);
    return made;
}

static int compare_starts(const void *left, const void *right)
{
    const struct source *a = left;
    const struct source *b = right;
    int64_t lead_ns = a->times.start_unix_ns - b->times.start_unix_ns;
    return lead_ns ? (lead_ns > 0) - (lead_ns < 0) : strcmp(a->path, b->path);
}

static bool is_product_above(uint64_t a, uint64_t b, uint64_t most)
{
    return b > 0 && a > most / b;
}

static bool choose_interval(struct time_alignment *lineup, struct error *err)
{
    struct source *end = lineup->sources + lineup->count;
    int64_t interval_ns = lineup->sources->times.interval_ns;
    for (const struct source *source = lineup->sources; source < end; source++)
        interval_ns = common_interval(interval_ns, source->times.interval_ns);
    lineup->times.interval_ns = interval_ns;
    uint64_t spare_ticks = most_ticks(interval_ns);
    for (struct source *source = lineup->sources; source < end; source++) {
        source->scale = (uint64_t)(source->times.interval_ns / interval_ns);
        lineup->mixes_intervals |= source->scale > 1;
        if (is_product_above(source->ticks, source->scale, spare_ticks) ||
            is_product_above(source->bucket_ticks, source->scale, MAX_TICKS))
            return fail(err, "with %.400s, the counts add up to more than 292 years or 2^48 ticks",
                        source->path);
        spare_ticks -= source->ticks * source->scale;
    }
    return true;
}

static int64_t place_ns(const struct time_alignment *lineup, const struct source *source)
{
    return (int64_t)source->first_tick * lineup->times.interval_ns;
}

/* A file without a start time lies at the beginning. One that begins within a tick of the end of those before
 * it follows them exactly, since the clock that gives starts is not the one that gives durations. */
static bool place_sources(struct time_alignment *lineup, struct error *err)
{
    int64_t interval_ns = lineup->times.interval_ns;
    int64_t end_unix_ns = 0; /* of those so far, */
    int64_t end_ns = 0;      /* and the same on the timeline */
    for (struct source *source = lineup->sources; source < lineup->sources + lineup->count; source++) {
        const struct profile_times *times = &source->times;
        int64_t gap_ns = end_unix_ns ? times->start_unix_ns - end_unix_ns : 0;
        int64_t at_ns = gap_ns > -times->interval_ns ? end_ns : end_ns + gap_ns;
        if (at_ns >= MAX_TIME_NS - times->duration_ns)
            return fail(err, "with %.400s, the files cover more than 146 years", source->path);
        source->first_tick = at_ns > 0 ? (uint64_t)((at_ns + interval_ns / 2) / interval_ns) : 0;
        lineup->overlaps |= place_ns(lineup, source) + times->interval_ns < lineup->whole_ns;
        lineup->gaps += gap_ns >= times->interval_ns;
        lineup->gaps_ns += gap_ns >= times->interval_ns ? gap_ns : 0;
        int64_t until_ns = place_ns(lineup, source) + times->duration_ns;
        if (times->start_unix_ns && until_ns >= end_ns) {
            end_ns = until_ns;
            end_unix_ns = times->start_unix_ns + times->duration_ns;
        }
        lineup->whole_ns = until_ns > lineup->whole_ns ? until_ns : lineup->whole_ns;
        if (lineup->times.start_unix_ns == 0)
            lineup->times.start_unix_ns = times->start_unix_ns;
    }
    lineup->times.duration_ns = lineup->whole_ns;
    return true;
}

/* Of that time on the day before, of or after the start, the first that is less than 12 hours before the
 * start, unless a later one lies within the recording. */
static int64_t date_time_of_day(const struct time_alignment *lineup, int64_t of_day_ns)
{
    const int64_t half_day_ns = 12 * 3600 * NS_PER_S;
    int64_t start_ns = lineup->times.start_unix_ns;
    int64_t chosen_ns = 0;
    for (int day = 1; day >= -1; day--) {
        struct tm local = {0};
        localtime_r(&(time_t){start_ns / NS_PER_S}, &local);
        int seconds = (int)(of_day_ns / NS_PER_S);
        local = (struct tm){seconds % 60, seconds / 60 % 60, seconds / 3600, local.tm_mday + day,
                            local.tm_mon, local.tm_year,     .tm_isdst = -1};
        int64_t unix_ns = mktime(&local) * NS_PER_S + of_day_ns % NS_PER_S;
        bool has_one_within = day < 1 && chosen_ns - start_ns <= lineup->whole_ns + lineup->gaps_ns;
        if (day == 1 || unix_ns > start_ns - (has_one_within ? NS_PER_S : half_day_ns))
            chosen_ns = unix_ns;
    }
    return chosen_ns;
}

/* A moment in a gap is where the gap was. */
static int64_t offset_of(const struct time_alignment *lineup, struct time_spec moment)
{
    if (moment.kind == MOMENT_OFFSET)
        return moment.ns;
    int64_t unix_ns = moment.kind == MOMENT_UNIX ? moment.ns : date_time_of_day(lineup, moment.ns);
    int64_t offset_ns = 0;
    for (const struct source *source = lineup->sources; source < lineup->sources + lineup->count; source++) {
        int64_t into_ns = unix_ns - source->times.start_unix_ns;
        into_ns = into_ns < source->times.duration_ns ? into_ns : source->times.duration_ns;
        if (into_ns >= 0 && place_ns(lineup, source) + into_ns > offset_ns)
            offset_ns = place_ns(lineup, source) + into_ns;
    }
    return offset_ns;
}

static void cut_source(const struct time_alignment *lineup, struct source *source, int64_t from_ns,
                       int64_t to_ns)
{
    int64_t interval_ns = source->times.interval_ns;
    from_ns -= place_ns(lineup, source);
    to_ns -= place_ns(lineup, source);
    uint64_t first = from_ns > 0 ? (uint64_t)(from_ns / interval_ns) : 0;
    uint64_t end = to_ns > from_ns && to_ns > 0 ? (uint64_t)((to_ns - 1) / interval_ns) + 1 : first;
    const struct profile outline = {.times = source->times, .timeline.bucket_ticks = source->bucket_ticks};
    source->window = profile_window(&outline, (struct tick_range){first, end - first});
    source->left_out = source->window.length == 0;
}

static bool cut_window(struct time_alignment *lineup, const struct selection *narrowing, struct error *err)
{
    int64_t from_ns = narrowing->from.kind ? offset_of(lineup, narrowing->from) : 0;
    int64_t to_ns = narrowing->to.kind ? offset_of(lineup, narrowing->to) : lineup->whole_ns;
    bool by_clock = narrowing->from.kind > MOMENT_OFFSET || narrowing->to.kind > MOMENT_OFFSET;
    int64_t interval_ns = lineup->times.interval_ns;
    int64_t start_unix_ns = 0;
    uint64_t first = UINT64_MAX;
    uint64_t end = 0;
    for (struct source *source = lineup->sources; source < lineup->sources + lineup->count; source++) {
        if (source->bucket_ticks == 0 || (by_clock && source->times.start_unix_ns == 0))
            return fail(err,
                        "%.400s has no %s, so --from and --to cannot cut it; use the pprof file as wallprof "
                        "recorded it, in format 2 or later",
                        source->path, source->bucket_ticks ? "start time" : "timeline");
        cut_source(lineup, source, from_ns, to_ns);
        if (source->left_out)
            continue;
        uint64_t at = source->first_tick + source->window.first_tick * source->scale;
        uint64_t until = at + source->window.length * source->scale;
        if (at < first && source->times.start_unix_ns)
            start_unix_ns = source->times.start_unix_ns + (int64_t)(at - source->first_tick) * interval_ns;
        first = at < first ? at : first;
        end = until > end ? until : end;
    }
    if (end == 0)
        return fail(err, "nothing was recorded between --from and --to; there are %.1f s, from %s on",
                    (double)lineup->whole_ns / NS_PER_S, clock_text_of(lineup->times.start_unix_ns).text);
    lineup->first_tick = first;
    lineup->times = (struct profile_times){interval_ns, start_unix_ns, (int64_t)(end - first) * interval_ns};
    return true;
}

static uint64_t widest_bucket(const struct time_alignment *lineup)
{
    uint64_t widest = 0;
    for (const struct source *source = lineup->sources; source < lineup->sources + lineup->count; source++) {
        if (source->bucket_ticks == 0)
            return 0;
        if (!source->left_out && source->bucket_ticks * source->scale > widest)
            widest = source->bucket_ticks * source->scale;
    }
    return widest;
}

bool lineup_arrange(struct time_alignment *lineup, const struct selection *narrowing, struct error *err)
{
    qsort(lineup->sources, lineup->count, sizeof *lineup->sources, compare_starts);
    lineup->has_window = narrowing->from.kind || narrowing->to.kind;
    if (!choose_interval(lineup, err) || !place_sources(lineup, err) ||
        (lineup->has_window && !cut_window(lineup, narrowing, err)))
        return false;
    lineup->bucket_ticks = widest_bucket(lineup);
    return true;
}
