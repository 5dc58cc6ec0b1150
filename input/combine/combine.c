#include "input/combine/combine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/minmax.h"
#include "base/text.h"
#include "input/combine/request_profile.h"
#include "input/combine/sample_filter.h"
#include "input/combine/time_align.h"
#include "input/read.h"
#include "input/reader/limits.h"
#include "profile/model.h"
#include "profile/request/kinds.h"
#include "profile/time/gaps.h"
#include "profile/trigger_reasons.h"

/* The times of all files must be known before any file is merged. Files stay in memory meanwhile, up to this
 * many bytes. Further files are freed, and read a second time. */
enum { HELD_BYTES = 256 << 20 };

enum { MOST_LIKELY_THREADS = 1000000 };

struct comment_row {
    uint32_t text; /* in combiner.comments */
    enum comment_kind kind;
};

struct combiner {
    const struct selection *selection;
    struct time_alignment alignment;
    struct sample_filter filter;
    struct string_table comments;            /* of the files, each once */
    struct intern_table comment_kinds;       /* struct comment_row, in the same order */
    size_t timelines, durations, busy_files; /* files with a timeline, with a duration, without idle stacks */
    struct profile_sampling sampling;        /* of all files, also those outside the window */
    int64_t gaps_ns, gaps_end_unix_ns;       /* of the gaps that were kept so far */
    size_t request_files;                    /* files with requests */
    const char *key_of_requests;             /* see label_filter_key_of_requests */
    struct error no_requests;                /* why no request is left, or "" */
    struct profile *result;
    bool notes_failed;
    struct error *err;
};

static struct profile *read_source(const struct combiner *combiner, const char *path)
{
    int64_t interval_ns = combiner->selection->interval_ns;
    struct profile *profile = combiner->selection->keeps_small_pools
                                  ? profile_read_with_small_pools(path, interval_ns, combiner->err)
                                  : profile_read(path, interval_ns, combiner->err);
    if (profile && profile->times.duration_ns == 0 && profile->timeline.bucket_ticks == 0)
        profile->times.duration_ns = combiner->selection->duration_ns;
    return profile;
}

static bool can_read_again(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_outdated(const struct combiner *combiner, enum comment_kind kind)
{
    const struct selection *selection = combiner->selection;
    bool changes_window = combiner->alignment.count > 1 || selection->from.kind || selection->to.kind;
    return ((kind == COMMENT_WINDOW || kind == COMMENT_GAP) && changes_window) ||
           (kind == COMMENT_NO_DURATION && selection->duration_ns > 0);
}

static bool keep_comment(struct combiner *combiner, enum comment_kind kind, const char *text)
{
    struct comment_row row = {strings_intern(&combiner->comments, text, NO_BUDGET), kind};
    if (row.text == NO_ID || table_intern(&combiner->comment_kinds, &row, NO_BUDGET) == NO_ID)
        return fail(combiner->err, "out of memory");
    return true;
}

/* Collects the comments for the result. Of several files it keeps only the notes, options, JVMs and triggers,
 * since the counters of one recording would be wrong for the sum. */
static bool keep_comments(struct combiner *combiner, const struct profile *profile)
{
    static const char *const lasting[] = {PROFILE_NOTE, "options: ", "jvm: ", PROFILE_APPLICATION,
                                          PROFILE_TRIGGER};
    for (size_t i = 0; i < profile->comment_count; i++) {
        const struct comment *comment = &profile->comments[i];
        bool keeps = combiner->alignment.count == 1;
        for (size_t kind = 0; kind < sizeof lasting / sizeof *lasting; kind++)
            keeps |= starts_with(comment->text, lasting[kind]);
        if (!keeps || is_outdated(combiner, comment->kind))
            continue;
        if (!keep_comment(combiner, comment->kind, comment->text))
            return false;
    }
    return true;
}

static bool read_sources(struct combiner *combiner, const char *const *paths)
{
    size_t held_bytes = 0;
    for (size_t i = 0; i < combiner->alignment.count; i++) {
        struct profile *profile = read_source(combiner, paths[i]);
        if (!profile)
            return false;
        struct source_file *source = &combiner->alignment.sources[i];
        if (!source_file_init(source, paths[i], profile))
            return fail(combiner->err, "out of memory");
        combiner->timelines += source->bucket_ticks > 0;
        combiner->durations += source->times.duration_ns > 0 || source->ticks == 0;
        combiner->busy_files += profile->drops_idle;
        combiner->sampling.max_weight = max_u64(combiner->sampling.max_weight, profile->sampling.max_weight);
        combiner->sampling.states_left_out |= profile->sampling.states_left_out;
        combiner->request_files += profile_has_requests(profile);
        if (!combiner->key_of_requests)
            combiner->key_of_requests = label_filter_key_of_requests(combiner->selection->labels, profile);
        if (!keep_comments(combiner, profile))
            return false;
        held_bytes += profile->totals.bytes;
        if (i > 0 && held_bytes > HELD_BYTES && can_read_again(paths[i])) {
            profile_free(profile);
            source->profile = NULL;
        }
    }
    return true;
}

/* Skips a gap that overlaps an earlier one, as those of two hosts may. */
static bool keep_gap(struct combiner *combiner, struct gap gap)
{
    if (gap.from_unix_ns < combiner->gaps_end_unix_ns || gap.length_ns > MAX_TIME_NS - gap.from_unix_ns)
        return true;
    combiner->gaps_ns += gap.length_ns;
    combiner->gaps_end_unix_ns = gap.from_unix_ns + gap.length_ns;
    return keep_comment(combiner, COMMENT_GAP, gap_comment_of(gap).text);
}

/* Keeps the gap before a file, which begins at that tick of the result, and the gaps within the file. */
static bool keep_gaps(struct combiner *combiner, const struct source_file *source, uint64_t tick)
{
    const struct profile_times *times = &combiner->result->times;
    int64_t start_unix_ns = profile_unix_ns(source->profile, source->window.first_tick);
    if (start_unix_ns <= 0 || start_unix_ns > MAX_TIME_NS || times->start_unix_ns <= 0)
        return true;
    int64_t lead_ns = start_unix_ns - times->start_unix_ns - combiner->gaps_ns;
    struct gap gap = {.length_ns = lead_ns - (int64_t)tick * times->interval_ns};
    if (gap.length_ns >= source->times.interval_ns) {
        gap.from_unix_ns = start_unix_ns - gap.length_ns;
        if (!keep_gap(combiner, gap))
            return false;
    }
    for (size_t cursor = 0; profile_next_gap(source->profile, &cursor, &gap);)
        if (gap.from_unix_ns > start_unix_ns && !keep_gap(combiner, gap))
            return false;
    return true;
}

static bool merge_source(struct combiner *combiner, struct source_file *source)
{
    struct profile *to = combiner->result;
    if (!source->profile)
        source->profile = read_source(combiner, source->path);
    if (!source->profile)
        return false;
    const struct profile *from = source->profile;
    if (from->totals.ticks != source->ticks ||
        memcmp(&from->times, &source->times, sizeof from->times) != 0 ||
        from->timeline.bucket_ticks != source->bucket_ticks)
        return fail(combiner->err, "%.800s changed while it was read", source->path);
    uint64_t first_tick = source->first_tick + source->window.first_tick * source->scale;
    struct merge merge = {.window = source->window,
                          .offset = first_tick - combiner->alignment.first_tick,
                          .scale = source->scale};
    uint64_t most_overflow_ticks = to->totals.overflow_ticks + from->totals.overflow_ticks * source->scale;
    if (!sample_filter_merge(&combiner->filter, to, from, merge, combiner->err))
        return false;
    if (!keep_gaps(combiner, source, merge.offset))
        return false;
    if (combiner->alignment.count == 1 && !combiner->selection->names)
        profile_set_threads(to, &from->threads);
    profile_free(source->profile);
    source->profile = NULL;
    if (!profile_fits_read_limit(to) || to->totals.overflow_ticks > most_overflow_ticks)
        return fail(combiner->err, "out of memory at %.800s; merge fewer files, or narrow them",
                    source->path);
    return true;
}

static bool merge_sources(struct combiner *combiner)
{
    const struct selection *selection = combiner->selection;
    struct time_alignment *alignment = &combiner->alignment;
    if (alignment->count == 1 && !alignment->has_window && !selection->names && !selection->states &&
        !selection->labels && !selection->idle.match && !selection->idle.no_inference) {
        /* Nothing is merged or left out, so the file's own profile is the result. */
        combiner->result = alignment->sources->profile;
        alignment->sources->profile = NULL;
        while (combiner->result->comment_count > 0) /* finish() adds them again, after the notes */
            free(combiner->result->comments[--combiner->result->comment_count].text);
        return true;
    }
    combiner->result = profile_new(MAX_PROFILE_BYTES, combiner->err);
    if (!combiner->result)
        return false;
    profile_begin_timeline(combiner->result, alignment->bucket_ticks);
    profile_set_times(combiner->result, &alignment->times);
    for (size_t i = 0; i < alignment->count; i++)
        if (!alignment->sources[i].left_out && !merge_source(combiner, &alignment->sources[i]))
            return false;
    return true;
}

/* Adds a note, unless a file has the same one. Sets notes_failed if memory is short. */
__attribute__((format(printf, 3, 4))) static void add_note(struct combiner *combiner, enum comment_kind kind,
                                                           const char *format, ...)
{
    char text[400] = PROFILE_NOTE;
    va_list values;
    va_start(values, format);
    vsnprintf(text + strlen(PROFILE_NOTE), sizeof text - strlen(PROFILE_NOTE), format, values);
    va_end(values);
    if (combiner->notes_failed || strings_find(&combiner->comments, text) != NO_ID)
        return;
    combiner->notes_failed = !profile_comment_of_kind(combiner->result, kind, text, combiner->err);
}

static double in_seconds(int64_t time_ns)
{
    return (double)time_ns / NS_PER_S;
}

static void add_selection_notes(struct combiner *combiner)
{
    const struct time_alignment *alignment = &combiner->alignment;
    const struct profile_times *times = &alignment->times;
    int64_t from_ns = (int64_t)alignment->first_tick * times->interval_ns;
    if (alignment->has_window)
        add_note(combiner, COMMENT_WINDOW, "the window is %.10g s to %.10g s of %.10g s%s%s",
                 in_seconds(from_ns), in_seconds(from_ns + times->duration_ns),
                 in_seconds(alignment->whole_ns), times->start_unix_ns ? ", and begins at " : "",
                 times->start_unix_ns ? clock_text_of(combiner->result->times.start_unix_ns).text : "");
    char states[128] = "";
    char *end = states;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (combiner->selection->states & 1U << state)
            end = stpcpy(stpcpy(end, end > states ? " or " : ""), thread_state_name(state));
    if (*states)
        add_note(combiner, COMMENT_PLAIN, "only time that is %s counts, also for a pool's size", states);
    if (combiner->filter.met_no_state)
        add_note(combiner, COMMENT_PLAIN, "time whose state is unknown is left out");
    for (size_t i = 0; i < MAX_IDLE_RULES && combiner->selection->idle_rules[i]; i++)
        if (!(combiner->filter.matched_rules >> i & 1))
            add_note(combiner, COMMENT_PLAIN, UNMATCHED_RULE_FORMAT, combiner->selection->idle_rules[i]);
}

static void add_request_notes(struct combiner *combiner)
{
    const struct label_filter *labels = combiner->selection->labels;
    if (labels)
        add_note(combiner, COMMENT_PLAIN, "narrowed to %s", label_filter_text(labels));
    if (combiner->key_of_requests && combiner->selection->slower_than_ns == 0)
        add_note(combiner, COMMENT_PLAIN,
                 "only the kept requests have every value of %s, so the time is taken from them",
                 combiner->key_of_requests);
    size_t others = combiner->alignment.count - combiner->request_files;
    if (combiner->request_files > 0 && others > 0)
        add_note(combiner, COMMENT_PLAIN, "%zu of the files %s no requests", others,
                 others == 1 ? "has" : "have");
}

static void add_file_notes(struct combiner *combiner)
{
    const struct time_alignment *alignment = &combiner->alignment;
    if (combiner->durations < alignment->count)
        add_note(
            combiner, COMMENT_NO_DURATION,
            "a file does not say how long it covers; give --duration, or numbers of threads mean nothing");
    uint64_t duration = duration_in_ticks(&alignment->times);
    if (combiner->selection->duration_ns > 0 && duration > 0 &&
        combiner->result->totals.ticks / duration > MOST_LIKELY_THREADS)
        add_note(
            combiner, COMMENT_PLAIN,
            "the counts make over a million threads; check --interval and --duration, and that the counts "
            "are samples, not totals of time or bytes");
    if (alignment->count > 1)
        add_note(combiner, COMMENT_PLAIN, "%zu files are merged%s", alignment->count,
                 alignment->overlaps ? "; where they overlap in time, their threads add up" : "");
    if (alignment->gaps > 0)
        add_note(combiner, COMMENT_PLAIN,
                 "%.1f s that no file covers, in %zu gap%s, are cut out of the timeline",
                 in_seconds(alignment->gaps_ns), alignment->gaps, alignment->gaps > 1 ? "s" : "");
    if (alignment->mixes_intervals)
        add_note(combiner, COMMENT_PLAIN, "the files' intervals differ, so ticks are counted anew");
    if (combiner->timelines > 0 && combiner->result->timeline.bucket_ticks == 0)
        add_note(combiner, COMMENT_PLAIN, "there is no timeline, since %s",
                 combiner->timelines < alignment->count ? "a file has none" : "it is too large");
    if (combiner->busy_files > 0 && combiner->busy_files < alignment->count)
        add_note(combiner, COMMENT_PLAIN,
                 "a file has no stacks of idle time, so those of the others are left out too");
}

/* Sets err's message to "" if something has matched. */
static void explain_no_match(const struct combiner *combiner)
{
    const struct sample_filter *filter = &combiner->filter;
    const struct selection *selection = combiner->selection;
    if (selection->names && !filter->matched && *filter->others.text)
        fail(combiner->err, "no thread or pool matched; there are%s", filter->others.text + strlen(","));
    else if (selection->names && !filter->matched)
        fail(combiner->err, "no thread or pool matched");
    else if (selection->labels && !filter->matched_labels)
        label_filter_explain(selection->labels, combiner->err);
    else
        *combiner->err = combiner->no_requests;
}

static bool finish(struct combiner *combiner, size_t *note_count)
{
    if (combiner->selection->drops_idle || combiner->busy_files > 0)
        profile_drop_idle(combiner->result);
    combiner->sampling.states_left_out |= combiner->selection->states != 0;
    profile_add_sampling(combiner->result, &combiner->sampling);
    add_selection_notes(combiner);
    add_request_notes(combiner);
    add_file_notes(combiner);
    *note_count = combiner->result->comment_count;
    if (combiner->notes_failed)
        return false;
    for (uint32_t id = 0; id < combiner->comment_kinds.count; id++) {
        const struct comment_row *row = table_row(&combiner->comment_kinds, id);
        const char *text = strings_text(&combiner->comments, row->text);
        if (!profile_comment_of_kind(combiner->result, row->kind, text, combiner->err))
            return false;
    }
    explain_no_match(combiner);
    return true;
}

static bool combine(struct combiner *combiner, const char *const *paths, size_t *note_count)
{
    if (!read_sources(combiner, paths))
        return false;
    if (!time_align(&combiner->alignment, combiner->selection, combiner->err))
        return false;
    int64_t slower_than_ns = combiner->selection->slower_than_ns;
    if (slower_than_ns > 0 && combiner->request_files == 0)
        return fail(
            combiner->err,
            "--slower-than needs requests, and %.700s has none; collapsed stacks, other tools' files and "
            "pprof formats 1 and 2 never do",
            combiner->alignment.count == 1 ? paths[0] : "each file");
    combiner->filter.uses_requests = slower_than_ns > 0 || combiner->key_of_requests;
    if (!merge_sources(combiner))
        return false;
    if (combiner->filter.uses_requests &&
        !profile_narrow_to_requests(&combiner->result, slower_than_ns, &combiner->no_requests))
        return fail(combiner->err, "%s", combiner->no_requests.message);
    return finish(combiner, note_count);
}

struct profile *combine_files(const char *const *paths, size_t count, const struct selection *selection,
                              size_t *note_count, struct error *err)
{
    struct combiner combiner = {
        .selection = selection,
        .alignment = {.sources = calloc(count, sizeof(struct source_file)), .count = count},
        .filter.selection = selection,
        .comments = strings_empty(),
        .comment_kinds = EMPTY_TABLE(struct comment_row, 1),
        .err = err,
    };
    if (!combiner.alignment.sources) {
        fail(err, "out of memory");
        return NULL;
    }
    bool ok = combine(&combiner, paths, note_count);
    for (size_t i = 0; i < count; i++) {
        profile_free(combiner.alignment.sources[i].profile);
        free(combiner.alignment.sources[i].gaps);
    }
    free(combiner.alignment.sources);
    strings_clear(&combiner.comments);
    table_clear(&combiner.comment_kinds);
    if (ok)
        return combiner.result;
    profile_free(combiner.result);
    return NULL;
}
