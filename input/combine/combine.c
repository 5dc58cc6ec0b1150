#include "input/combine/combine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/minmax.h"
#include "base/text.h"
#include "input/combine/sample_filter.h"
#include "input/combine/time_align.h"
#include "input/read.h"
#include "input/reader/limits.h"
#include "profile/model.h"

/* All files' times must be known before any is merged. Past this much, a file is read twice and not held. */
enum { HELD_BYTES = 256 << 20 };

struct comment_row {
    uint32_t text; /* in gatherer.comments */
    enum comment_kind kind;
};

struct gatherer {
    const struct selection *narrowing;
    struct time_alignment lineup;
    struct sample_filter sieve;
    struct string_table comments;            /* of the files, each once */
    struct intern_table comment_kinds;       /* struct comment_row, in the same order */
    size_t timelines, durations, busy_files; /* how many files have or are such */
    struct profile_sampling sampling;        /* of all files, also those outside the window */
    struct profile *result;
    struct error *err;
};

static struct profile *read_source(const struct gatherer *gatherer, const char *path)
{
    struct profile *profile = profile_read(path, gatherer->narrowing->interval_ns, gatherer->err);
    if (profile && profile->times.duration_ns == 0 && profile->timeline.bucket_ticks == 0)
        profile->times.duration_ns = gatherer->narrowing->duration_ns;
    return profile;
}

static bool can_read_again(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_outdated(const struct gatherer *gatherer, enum comment_kind kind)
{
    const struct selection *narrowing = gatherer->narrowing;
    bool changes_window = gatherer->lineup.count > 1 || narrowing->from.kind || narrowing->to.kind;
    return (kind == COMMENT_WINDOW && changes_window) ||
           (kind == COMMENT_NO_DURATION && narrowing->duration_ns > 0);
}

/* The counters of one recording say nothing about several. */
static bool keep_comments(struct gatherer *gatherer, const struct profile *profile)
{
    static const char *const lasting[] = {PROFILE_NOTE, "options: ", "jvm: "};
    for (size_t i = 0; i < profile->comment_count; i++) {
        const struct comment *comment = &profile->comments[i];
        bool keeps = gatherer->lineup.count == 1;
        for (size_t kind = 0; kind < sizeof lasting / sizeof *lasting; kind++)
            keeps |= starts_with(comment->text, lasting[kind]);
        if (!keeps || is_outdated(gatherer, comment->kind))
            continue;
        struct comment_row row = {strings_intern(&gatherer->comments, comment->text, NO_BUDGET),
                                  comment->kind};
        if (row.text == NO_ID || table_intern(&gatherer->comment_kinds, &row, NO_BUDGET) == NO_ID)
            return fail(gatherer->err, "out of memory");
    }
    return true;
}

static bool read_sources(struct gatherer *gatherer, const char *const *paths)
{
    size_t held_bytes = 0;
    for (size_t i = 0; i < gatherer->lineup.count; i++) {
        struct profile *profile = read_source(gatherer, paths[i]);
        if (!profile)
            return false;
        struct source *source = &gatherer->lineup.sources[i];
        *source = (struct source){paths[i], profile, profile->times, profile->totals.ticks,
                                  .bucket_ticks = profile->timeline.bucket_ticks};
        gatherer->timelines += source->bucket_ticks > 0;
        gatherer->durations += source->times.duration_ns > 0 || source->ticks == 0;
        gatherer->busy_files += profile->drops_idle;
        gatherer->sampling.max_weight = max_u64(gatherer->sampling.max_weight, profile->sampling.max_weight);
        gatherer->sampling.states_left_out |= profile->sampling.states_left_out;
        if (!keep_comments(gatherer, profile))
            return false;
        held_bytes += profile->totals.bytes;
        if (i > 0 && held_bytes > HELD_BYTES && can_read_again(paths[i])) {
            profile_free(profile);
            source->profile = NULL;
        }
    }
    return true;
}

static bool merge_source(struct gatherer *gatherer, struct source *source)
{
    struct profile *to = gatherer->result;
    if (!source->profile && !(source->profile = read_source(gatherer, source->path)))
        return false;
    const struct profile *from = source->profile;
    if (from->totals.ticks != source->ticks ||
        memcmp(&from->times, &source->times, sizeof from->times) != 0 ||
        from->timeline.bucket_ticks != source->bucket_ticks)
        return fail(gatherer->err, "%.800s changed while it was read", source->path);
    uint64_t first_tick = source->first_tick + source->window.first_tick * source->scale;
    struct merge merge = {source->window, first_tick - gatherer->lineup.first_tick, .scale = source->scale};
    uint64_t most_overflow_ticks = to->totals.overflow_ticks + from->totals.overflow_ticks * source->scale;
    if (!sieve_merge(&gatherer->sieve, to, from, merge, gatherer->err))
        return false;
    if (gatherer->lineup.count == 1 && !gatherer->narrowing->names)
        profile_set_threads(to, &from->threads);
    profile_free(source->profile);
    source->profile = NULL;
    return (profile_has_room(to) && to->totals.overflow_ticks <= most_overflow_ticks) ||
           fail(gatherer->err, "out of memory at %.800s; merge fewer files, or narrow them", source->path);
}

static bool merge_sources(struct gatherer *gatherer)
{
    const struct selection *narrowing = gatherer->narrowing;
    struct time_alignment *lineup = &gatherer->lineup;
    if (lineup->count == 1 && !lineup->has_window && !narrowing->names && !narrowing->states &&
        !narrowing->idle.means_idle) {
        gatherer->result = lineup->sources->profile;
        lineup->sources->profile = NULL;
        while (gatherer->result->comment_count > 0) /* they come back after the notes */
            free(gatherer->result->comments[--gatherer->result->comment_count].text);
        return true;
    }
    gatherer->result = profile_new(MAX_PROFILE_BYTES, gatherer->err);
    if (!gatherer->result)
        return false;
    profile_begin_timeline(gatherer->result, lineup->bucket_ticks);
    profile_set_times(gatherer->result, &lineup->times);
    for (size_t i = 0; i < lineup->count; i++)
        if (!lineup->sources[i].left_out && !merge_source(gatherer, &lineup->sources[i]))
            return false;
    return true;
}

__attribute__((format(printf, 4, 5))) static bool note_if(struct gatherer *gatherer, bool wanted,
                                                          enum comment_kind kind, const char *format, ...)
{
    if (!wanted)
        return true;
    char text[256] = PROFILE_NOTE;
    va_list values;
    va_start(values, format);
    vsnprintf(text + strlen(PROFILE_NOTE), sizeof text - strlen(PROFILE_NOTE), format, values);
    va_end(values);
    return strings_find(&gatherer->comments, text) != NO_ID ||
           profile_comment_of_kind(gatherer->result, kind, text, gatherer->err);
}

static double in_seconds(int64_t time_ns)
{
    return (double)time_ns / NS_PER_S;
}

static bool add_notes(struct gatherer *gatherer)
{
    const struct time_alignment *lineup = &gatherer->lineup;
    const struct profile_times *times = &lineup->times;
    int64_t from_ns = (int64_t)lineup->first_tick * times->interval_ns;
    char states[128] = "";
    char *end = states;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (gatherer->narrowing->states & 1U << state)
            end = stpcpy(stpcpy(end, end > states ? " or " : ""), thread_state_name(state));
    return note_if(gatherer, lineup->has_window, COMMENT_WINDOW,
                   "the window is %.10g s to %.10g s of %.10g s%s%s", in_seconds(from_ns),
                   in_seconds(from_ns + times->duration_ns), in_seconds(lineup->whole_ns),
                   times->start_unix_ns ? ", and begins at " : "",
                   times->start_unix_ns ? clock_text_of(times->start_unix_ns).text : "") &&
           note_if(gatherer, *states, COMMENT_PLAIN, "only time that is %s counts, also for a pool's size",
                   states) &&
           note_if(gatherer, gatherer->sieve.met_no_state, COMMENT_PLAIN,
                   "time whose state is unknown is left out") &&
           note_if(gatherer, gatherer->durations < lineup->count, COMMENT_NO_DURATION,
                   "a file does not say how long it covers; give --duration, or numbers of threads mean "
                   "nothing") &&
           note_if(gatherer, lineup->count > 1, COMMENT_PLAIN, "%zu files are merged%s", lineup->count,
                   lineup->overlaps ? "; where they overlap in time, their threads add up" : "") &&
           note_if(gatherer, lineup->gaps > 0, COMMENT_PLAIN,
                   "%.1f s that no file covers, in %zu gap%s, are cut out of the timeline",
                   in_seconds(lineup->gaps_ns), lineup->gaps, lineup->gaps > 1 ? "s" : "") &&
           note_if(gatherer, lineup->mixes_intervals, COMMENT_PLAIN,
                   "the files' intervals differ, so ticks are counted anew") &&
           note_if(gatherer, gatherer->timelines > 0 && gatherer->result->timeline.bucket_ticks == 0,
                   COMMENT_PLAIN, "there is no timeline, since %s",
                   gatherer->timelines < lineup->count ? "a file has none" : "it is too large") &&
           note_if(gatherer, gatherer->busy_files > 0 && gatherer->busy_files < lineup->count, COMMENT_PLAIN,
                   "a file has no stacks of idle time, so those of the others are left out too");
}

static bool finish(struct gatherer *gatherer, size_t *note_count)
{
    if (gatherer->narrowing->drops_idle || gatherer->busy_files > 0)
        profile_drop_idle(gatherer->result);
    gatherer->sampling.states_left_out |= gatherer->narrowing->states != 0;
    profile_add_sampling(gatherer->result, &gatherer->sampling);
    bool good = add_notes(gatherer);
    *note_count = gatherer->result->comment_count;
    for (uint32_t id = 0; good && id < gatherer->comment_kinds.count; id++) {
        const struct comment_row *row = table_row(&gatherer->comment_kinds, id);
        good = profile_comment_of_kind(gatherer->result, row->kind,
                                       strings_text(&gatherer->comments, row->text), gatherer->err);
    }
    const struct sample_filter *sieve = &gatherer->sieve;
    if (good && gatherer->narrowing->names && !sieve->matched)
        fail(gatherer->err, "no thread or pool matched%s%s", *sieve->others ? "; there are" : "",
             sieve->others + (*sieve->others != '\0'));
    else if (good)
        gatherer->err->message[0] = '\0';
    return good;
}

struct profile *gather(const char *const *paths, size_t count, const struct selection *narrowing,
                       size_t *note_count, struct error *err)
{
    struct gatherer gatherer = {
        .narrowing = narrowing,
        .lineup = {.sources = calloc(count, sizeof(struct source)), .count = count},
        .sieve.narrowing = narrowing,
        .comments = strings_empty(),
        .comment_kinds = EMPTY_TABLE(struct comment_row, 1),
        .err = err,
    };
    if (!gatherer.lineup.sources) {
        fail(err, "out of memory");
        return NULL;
    }
    bool good = read_sources(&gatherer, paths) && lineup_arrange(&gatherer.lineup, narrowing, err) &&
                merge_sources(&gatherer) && finish(&gatherer, note_count);
    for (size_t i = 0; i < count; i++)
        profile_free(gatherer.lineup.sources[i].profile);
    free(gatherer.lineup.sources);
    strings_clear(&gatherer.comments);
    table_clear(&gatherer.comment_kinds);
    if (good)
        return gatherer.result;
    profile_free(gatherer.result);
    return NULL;
}
