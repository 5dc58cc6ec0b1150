#include "input/combine/time_align.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/minmax.h"
#include "input/reader/limits.h"
#include "profile/merge.h"
#include "profile/model.h"

struct clock_text clock_text_of(int64_t unix_ns)
{
    struct clock_text result = {""};
    struct tm local;
    if (localtime_r(&(time_t){unix_ns / NS_PER_S}, &local))
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &local);
    return result;
}

bool source_file_init(struct source_file *source, const char *path, struct profile *profile)
{
    *source = (struct source_file){
        .path = path,
        .profile = profile,
        .times = profile->times,
        .ticks = profile->totals.ticks,
        .bucket_ticks = profile->timeline.bucket_ticks,
    };
    int64_t end_unix_ns = 0;
    struct gap gap;
    for (size_t cursor = 0; profile_next_gap(profile, &cursor, &gap);) {
        if (gap.from_unix_ns < end_unix_ns || gap.length_ns > MAX_TIME_NS - gap.from_unix_ns)
            continue; /* corrupt */
        if (!source->gaps)
            source->gaps = calloc(profile->comment_count, sizeof gap);
        if (!source->gaps)
            return false;
        source->gaps[source->gap_count++] = gap;
        end_unix_ns = gap.from_unix_ns + gap.length_ns;
    }
    return true;
}

/* The clock time at an offset into the file, up to MAX_TIME_NS. */
static int64_t unix_ns_in_source(const struct source_file *source, int64_t offset_ns)
{
    int64_t unix_ns = earlier_of(source->times.start_unix_ns + offset_ns, MAX_TIME_NS - 1);
    for (size_t i = 0; i < source->gap_count && source->gaps[i].from_unix_ns <= unix_ns; i++)
        unix_ns = earlier_of(unix_ns + source->gaps[i].length_ns, MAX_TIME_NS - 1);
    return unix_ns;
}

/* The reverse. It is below 0 for a time before the file. */
static int64_t offset_in_source_ns(const struct source_file *source, int64_t unix_ns)
{
    int64_t offset_ns = unix_ns - source->times.start_unix_ns;
    for (size_t i = 0; i < source->gap_count && source->gaps[i].from_unix_ns <= unix_ns; i++)
        offset_ns -= earlier_of(unix_ns - source->gaps[i].from_unix_ns, source->gaps[i].length_ns);
    return offset_ns;
}

static int compare_starts(const void *left, const void *right)
{
    const struct source_file *a = left;
    const struct source_file *b = right;
    int64_t lead_ns = a->times.start_unix_ns - b->times.start_unix_ns;
    if (lead_ns != 0)
        return lead_ns > 0 ? 1 : -1;
    return strcmp(a->path, b->path);
}

static bool is_product_above(uint64_t a, uint64_t b, uint64_t most)
{
    return b > 0 && a > most / b;
}

static bool choose_interval(struct time_alignment *alignment, struct error *err)
{
    struct source_file *end = alignment->sources + alignment->count;
    int64_t interval_ns = alignment->sources->times.interval_ns;
    for (const struct source_file *source = alignment->sources; source < end; source++)
        interval_ns = common_interval(interval_ns, source->times.interval_ns);
    alignment->times.interval_ns = interval_ns;
    uint64_t spare_ticks = most_ticks(interval_ns);
    for (struct source_file *source = alignment->sources; source < end; source++) {
        source->scale = (uint64_t)(source->times.interval_ns / interval_ns);
        alignment->mixes_intervals |= source->scale > 1;
        if (is_product_above(source->ticks, source->scale, spare_ticks) ||
            is_product_above(source->bucket_ticks, source->scale, MAX_TICKS))
            return fail(err, "with %.400s, the counts add up to more than 292 years or 2^48 ticks",
                        source->path);
        spare_ticks -= source->ticks * source->scale;
    }
    return true;
}

static int64_t offset_of_source_ns(const struct time_alignment *alignment, const struct source_file *source)
{
    return (int64_t)source->first_tick * alignment->times.interval_ns;
}

/* Sets each source's first_tick. A file without a start time lies at the beginning. A file that starts within
 * one tick of the end of the earlier files follows them exactly, since start times and durations come from
 * different clocks. */
static bool place_sources(struct time_alignment *alignment, struct error *err)
{
    int64_t interval_ns = alignment->times.interval_ns;
    int64_t end_unix_ns = 0; /* the end of the files placed so far */
    int64_t end_ns = 0;      /* the same, on the timeline */
    for (struct source_file *source = alignment->sources; source < alignment->sources + alignment->count;
         source++) {
        const struct profile_times *times = &source->times;
        int64_t gap_ns = end_unix_ns ? times->start_unix_ns - end_unix_ns : 0;
        int64_t at_ns = gap_ns > -times->interval_ns ? end_ns : end_ns + gap_ns;
        if (at_ns >= MAX_TIME_NS - times->duration_ns)
            return fail(err, "with %.400s, the files cover more than 146 years", source->path);
        source->first_tick = at_ns > 0 ? (uint64_t)((at_ns + interval_ns / 2) / interval_ns) : 0;
        alignment->overlaps |=
            offset_of_source_ns(alignment, source) + times->interval_ns < alignment->whole_ns;
        if (gap_ns >= times->interval_ns) {
            alignment->gaps++;
            alignment->gaps_ns += gap_ns;
        }
        int64_t until_ns = offset_of_source_ns(alignment, source) + times->duration_ns;
        if (times->start_unix_ns && until_ns >= end_ns) {
            end_ns = until_ns;
            end_unix_ns = unix_ns_in_source(source, times->duration_ns);
            alignment->end_unix_ns = end_unix_ns;
        }
        if (until_ns > alignment->whole_ns)
            alignment->whole_ns = until_ns;
        if (alignment->times.start_unix_ns == 0)
            alignment->times.start_unix_ns = times->start_unix_ns;
    }
    alignment->times.duration_ns = alignment->whole_ns;
    return true;
}

/* Gives a time of day its date: the day before the start, the day of the start, or the day after. It takes
 * the earliest that is less than 12 hours before the start, unless a later one lies within the recording. For
 * a recording that starts at 23:59:50, 23:00 is on the same day and 00:00:01 on the next. */
static int64_t date_time_of_day(const struct time_alignment *alignment, int64_t of_day_ns)
{
    const int64_t half_day_ns = 12 * 3600 * NS_PER_S;
    int64_t start_ns = alignment->times.start_unix_ns;
    int64_t chosen_ns = 0;
    for (int day = 1; day >= -1; day--) {
        struct tm local = {0};
        localtime_r(&(time_t){start_ns / NS_PER_S}, &local);
        int seconds = (int)(of_day_ns / NS_PER_S);
        local = (struct tm){
            .tm_year = local.tm_year,
            .tm_mon = local.tm_mon,
            .tm_mday = local.tm_mday + day,
            .tm_hour = seconds / 3600,
            .tm_min = seconds / 60 % 60,
            .tm_sec = seconds % 60,
            .tm_isdst = -1,
        };
        int64_t unix_ns = mktime(&local) * NS_PER_S + of_day_ns % NS_PER_S;
        bool has_one_within = day < 1 && chosen_ns <= alignment->end_unix_ns;
        if (day == 1 || unix_ns > start_ns - (has_one_within ? NS_PER_S : half_day_ns))
            chosen_ns = unix_ns;
    }
    return chosen_ns;
}

/* The offset on the timeline. A time within a gap maps to the point at which the gap was cut out. */
static int64_t offset_of_time_ns(const struct time_alignment *alignment, struct time_spec time)
{
    if (time.kind == TIME_OFFSET)
        return time.ns;
    if (time.kind == TIME_BEFORE_END)
        return time.ns < alignment->whole_ns ? alignment->whole_ns - time.ns : 0;
    int64_t unix_ns = time.kind == TIME_UNIX ? time.ns : date_time_of_day(alignment, time.ns);
    int64_t offset_ns = 0;
    for (const struct source_file *source = alignment->sources;
         source < alignment->sources + alignment->count; source++) {
        int64_t into_ns = offset_in_source_ns(source, unix_ns);
        if (into_ns > source->times.duration_ns)
            into_ns = source->times.duration_ns;
        if (into_ns >= 0 && offset_of_source_ns(alignment, source) + into_ns > offset_ns)
            offset_ns = offset_of_source_ns(alignment, source) + into_ns;
    }
    return offset_ns;
}

static void cut_source(const struct time_alignment *alignment, struct source_file *source, int64_t from_ns,
                       int64_t to_ns)
{
    int64_t interval_ns = source->times.interval_ns;
    from_ns -= offset_of_source_ns(alignment, source);
    to_ns -= offset_of_source_ns(alignment, source);
    uint64_t first = from_ns > 0 ? (uint64_t)(from_ns / interval_ns) : 0;
    uint64_t end = to_ns > from_ns && to_ns > 0 ? (uint64_t)((to_ns - 1) / interval_ns) + 1 : first;
    source->window =
        merge_window(&source->times, source->bucket_ticks, (struct tick_range){first, end - first});
    source->left_out = source->window.length == 0;
}

static bool cut_window(struct time_alignment *alignment, const struct selection *selection, struct error *err)
{
    int64_t from_ns = selection->from.kind ? offset_of_time_ns(alignment, selection->from) : 0;
    int64_t to_ns = selection->to.kind ? offset_of_time_ns(alignment, selection->to) : alignment->whole_ns;
    bool by_clock = selection->from.kind >= TIME_UNIX || selection->to.kind >= TIME_UNIX;
    int64_t interval_ns = alignment->times.interval_ns;
    int64_t start_unix_ns = 0;
    uint64_t first = UINT64_MAX;
    uint64_t end = 0;
    for (struct source_file *source = alignment->sources; source < alignment->sources + alignment->count;
         source++) {
        if (source->bucket_ticks == 0 || (by_clock && source->times.start_unix_ns == 0))
            return fail(
                err,
                "%.400s has no %s, so --from, --to and --last cannot cut it; use the pprof file as wallprof "
                "recorded it, in format 2 or later",
                source->path, source->bucket_ticks ? "start time" : "timeline");
        cut_source(alignment, source, from_ns, to_ns);
        if (source->left_out)
            continue;
        uint64_t at = source->first_tick + source->window.first_tick * source->scale;
        uint64_t until = at + source->window.length * source->scale;
        if (at < first && source->times.start_unix_ns)
            start_unix_ns = unix_ns_in_source(source, (int64_t)(at - source->first_tick) * interval_ns);
        first = min_u64(first, at);
        end = max_u64(end, until);
    }
    if (end == 0)
        return fail(err, "nothing was recorded between --from and --to; there are %.1f s, from %s on",
                    (double)alignment->whole_ns / NS_PER_S,
                    clock_text_of(alignment->times.start_unix_ns).text);
    alignment->first_tick = first;
    alignment->times =
        (struct profile_times){interval_ns, start_unix_ns, (int64_t)(end - first) * interval_ns};
    return true;
}

static uint64_t widest_bucket(const struct time_alignment *alignment)
{
    uint64_t widest = 0;
    for (const struct source_file *source = alignment->sources;
         source < alignment->sources + alignment->count; source++) {
        if (source->bucket_ticks == 0)
            return 0;
        if (!source->left_out && source->bucket_ticks * source->scale > widest)
            widest = source->bucket_ticks * source->scale;
    }
    return widest;
}

bool time_align(struct time_alignment *alignment, const struct selection *selection, struct error *err)
{
    qsort(alignment->sources, alignment->count, sizeof *alignment->sources, compare_starts);
    alignment->has_window = selection->from.kind || selection->to.kind;
    if (!choose_interval(alignment, err) || !place_sources(alignment, err))
        return false;
    if (alignment->has_window && !cut_window(alignment, selection, err))
        return false;
    alignment->bucket_ticks = widest_bucket(alignment);
    return true;
}
