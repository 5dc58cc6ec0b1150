#include "output/text/diff_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/minmax.h"
#include "base/text.h"
#include "output/text/call_site_text.h"
#include "output/text/cause_parts_text.h"
#include "output/text/diff_numbers.h"
#include "output/text/diff_waits_text.h"
#include "output/text/request/latency_diff_text.h"
#include "output/text/text_out.h"

enum {
    NOTE_LINES = 2,    /* for each side */
    NAME_COLUMNS = 40, /* the two files' names are aligned up to this width */
    WHERE_COLUMN = 45,
    /* A cause gets a row if it changed by 1/500 of the larger total, or if it is now 1/50 of that total. */
    MIN_CHANGE_DIVISOR = 500,
    MIN_CAUSE_DIVISOR = 50,
    MIN_PART_CHANGE_DIVISOR = 50, /* a peer or a caller gets a line if it changed by 1/50 of that total */
    MIN_PART_DIVISOR = 20,
};

static void put_side(struct text_out *out, const struct diff *diff, enum side side, size_t name_columns)
{
    const struct compared *compared = &diff->comparison.sides[side];
    struct text_line line = {0};
    line_add(&line, side == BEFORE ? "before  " : "after   ");
    line.indent = line.columns;
    line_add(&line, compared->name);
    line_pad(&line, line.indent + name_columns);
    line_add(&line, "  ");
    line_add_duration(&line, compared->profile);
    if (compared->requests > 0) {
        line_format(&line, ", %" PRId64 " requests", compared->requests);
        double seconds = (double)compared->profile->times.duration_ns / NS_PER_S;
        if (seconds > 0)
            line_format(&line, " (%s)", number_text_of((double)compared->requests / seconds, 1, "/s").text);
    }
    uint64_t ticks = compared->profile->totals.ticks;
    uint64_t idle_ticks = diff->idle_ticks_left_out[side];
    if (idle_ticks > 0)
        line_format(&line, ", %s idle left out", percent_text(idle_ticks, ticks, 0).text);
    text_out_put_line(out, &line);
}

static const char *unit_text(const struct diff *diff)
{
    if (diff->unit == DIFF_THREADS)
        return "average threads";
    if (diff->unit == DIFF_PERCENT)
        return "percent of each file's own";
    return shows_microseconds(diff) ? "microseconds per request" : "ms per request";
}

static void put_unit(struct text_out *out, const struct diff *diff)
{
    struct text_line line = {0};
    line_format(&line, "Figures are %s, in %s.",
                diff->comparison.with_idle ? "busy and idle time" : "busy time", unit_text(diff));
    text_out_put(out, line.text);
}

struct text_line diff_note_text(const struct diff *diff, enum diff_note kind)
{
    const struct comparison *comparison = &diff->comparison;
    struct text_line note = {0};
    if (kind == DIFF_NOTE_SHARES && diff->unit == DIFF_PERCENT)
        line_add(&note,
                 "with no duration, one share grows when another shrinks; give --duration, or --per N,M");
    if (kind == DIFF_NOTE_INTERVAL && diff->unit == DIFF_MS_PER_REQUEST && !both_have_duration(comparison)) {
        const struct compared *sides = comparison->sides;
        enum side untimed = sides[BEFORE].profile->times.duration_ns > 0 ? AFTER : BEFORE;
        line_format(&note, "a sample in a file with no duration counts as %s; --interval changes that",
                    number_text_of_interval(sides[untimed].profile->times.interval_ns).text);
    }
    if (kind == DIFF_NOTE_STATES && diff->ignores_states)
        line_add(&note, "only one of the files has states and locks, so causes are told apart without them");
    return note;
}

static void put_heading(struct text_out *out, const struct diff *diff)
{
    const struct compared *sides = diff->comparison.sides;
    size_t widest_name = max_u64(columns_of(sides[BEFORE].name), columns_of(sides[AFTER].name));
    put_side(out, diff, BEFORE, min_u64(widest_name, NAME_COLUMNS));
    put_side(out, diff, AFTER, min_u64(widest_name, NAME_COLUMNS));
    put_unit(out, diff);
    for (enum diff_note kind = 0; kind < DIFF_NOTES; kind++) {
        struct text_line note = diff_note_text(diff, kind);
        if (note.bytes > 0)
            text_out_put_note(out, "%s", note.text);
    }
    text_out_put_notes(out, diff->comparison.sides[BEFORE].profile, "before: ", NOTE_LINES);
    text_out_put_notes(out, diff->comparison.sides[AFTER].profile, "after: ", NOTE_LINES);
}

static void put_pool(struct text_out *out, const struct diff *diff, const struct pool_change *pool)
{
    struct text_line line = values_text(diff, pool->values);
    line_begin_last_column(&line);
    line_add_styled(&line, STYLE_POOL, pool->name);
    /* In a profile without a duration no pool is ever found saturated, which would look like a change. */
    if (both_have_duration(&diff->comparison)) {
        if (pool->saturated[AFTER])
            line_add_styled(&line, STYLE_ALERT,
                            pool->saturated[BEFORE] ? "  (still saturated)" : "  (now saturated)");
        else if (pool->saturated[BEFORE] && pool->values[AFTER] > 0)
            line_add(&line, "  (no longer saturated)");
    }
    text_out_put_line(out, &line);
}

static void put_pools(struct text_out *out, const struct diff *diff)
{
    diff_put_titles(out, "POOL");
    size_t shown = text_out_pool_rows(out, diff->pool_count);
    for (size_t i = 0; i < shown; i++) {
        put_pool(out, diff, &diff->pools[i]);
        diff_put_queue(out, &diff->pools[i]);
    }
    if (shown < diff->pool_count) {
        struct text_line name = {0};
        line_format(&name, "%zu other pool%s", diff->pool_count - shown,
                    diff->pool_count - shown == 1 ? "" : "s");
        struct pool_change others = {.name = name.text};
        for (size_t i = shown; i < diff->pool_count; i++) {
            others.values[BEFORE] += diff->pools[i].values[BEFORE];
            others.values[AFTER] += diff->pools[i].values[AFTER];
        }
        put_pool(out, diff, &others);
    }
    if (diff->pool_count > 1) {
        struct pool_change all = {.name = "all pools", .values = {diff->totals[BEFORE], diff->totals[AFTER]}};
        put_pool(out, diff, &all);
    }
}

/* Whether a part has nearly all of a cause's time, before and after. */
static bool is_whole_cause(const struct cause_change *cause, uint64_t ticks_before, uint64_t ticks)
{
    return cause->ticks[BEFORE] - ticks_before <= cause->ticks[BEFORE] / MIN_PART_DIVISOR &&
           cause->ticks[AFTER] - ticks <= cause->ticks[AFTER] / MIN_PART_DIVISOR;
}

static bool has_main_peer(const struct cause_change *cause)
{
    const struct label_part *peer = &cause->parts.peers.largest[0];
    return peer->name && is_whole_cause(cause, peer->ticks_before, peer->ticks);
}

struct text_line diff_where_text(const struct cause_change *cause)
{
    struct text_line where = call_site_text(cause->profile, &cause->site, cause->last_line, cause->lock);
    if (has_main_peer(cause))
        line_add_peer(&where, &cause->site, cause->parts.peers.largest[0].name);
    return where;
}

static struct text_line tag_of(const struct cause_change *cause)
{
    return pool_tag(pool_names_text(&cause->parts.pools).text);
}

/* A peer or a caller, below its cause's row. */
struct part_line {
    const char *peer;
    const struct caller *caller;
    uint64_t ticks_before, ticks;
};

struct part_lines {
    size_t count;
    struct part_line lines[PARTS_KEPT + CALLERS_KEPT];
};

static void add_if_changed(struct part_lines *parts, const struct diff *diff, struct part_line part)
{
    double values[SIDES] = {diff_value_of(diff, BEFORE, part.ticks_before),
                            diff_value_of(diff, AFTER, part.ticks)};
    if (size_of_change(values) >= larger_total(diff) / MIN_PART_CHANGE_DIVISOR)
        parts->lines[parts->count++] = part;
}

static struct part_lines parts_shown(const struct diff *diff, const struct cause_change *cause)
{
    struct part_lines parts = {0};
    for (size_t i = 0; i < PARTS_KEPT && !has_main_peer(cause); i++) {
        const struct label_part *peer = &cause->parts.peers.largest[i];
        if (peer->name)
            add_if_changed(&parts, diff,
                           (struct part_line){
                               .peer = peer->name, .ticks_before = peer->ticks_before, .ticks = peer->ticks});
    }
    for (size_t i = 0; i < CALLERS_KEPT; i++) {
        const struct caller *caller = &cause->parts.callers[i];
        if (caller->frame_count > 0)
            add_if_changed(&parts, diff,
                           (struct part_line){.caller = caller,
                                              .ticks_before = caller->ticks_before,
                                              .ticks = caller->ticks});
    }
    return parts;
}

/* The figures go into the text, so that the columns still add up to the total. */
static void put_part(struct text_out *out, const struct diff *diff, const struct cause_change *cause,
                     const struct part_line *part)
{
    struct text_line line = {0};
    line_pad(&line, WHERE_COLUMN);
    if (!is_whole_cause(cause, part->ticks_before, part->ticks)) {
        double before = shown_value(diff, diff_value_of(diff, BEFORE, part->ticks_before));
        double after = shown_value(diff, diff_value_of(diff, AFTER, part->ticks));
        double change = size_of_change((double[]){before, after});
        line_format(&line, "%s ", signed_text(after > before, change, decimals_for(diff), "").text);
    }
    if (part->peer)
        line_add(&line, peer_text(&cause->site, part->peer).text);
    else
        line_format(&line, "from %s", caller_text(part->caller).text);
    text_out_put_line(out, &line);
}

static void put_cause(struct text_out *out, const struct diff *diff, const struct cause_change *cause,
                      size_t pool_column)
{
    struct text_line tag = diff->pool_count > 1 ? tag_of(cause) : (struct text_line){0};
    struct text_line line = values_text(diff, cause->values);
    line_format(&line, "%-8s  ", thread_state_name(cause->state));
    text_out_put_cause(out, &line, diff_where_text(cause).text, tag.text, pool_column);
    struct part_lines parts = parts_shown(diff, cause);
    for (size_t i = 0; i < parts.count; i++)
        put_part(out, diff, cause, &parts.lines[i]);
}

bool diff_cause_is_large(const struct diff *diff, const struct cause_change *cause)
{
    return cause->values[AFTER] >= larger_total(diff) / MIN_CAUSE_DIVISOR;
}

/* Whether the cause gets the next row, when the table has so many rows and the text so many lines. */
static bool gets_row(const struct text_out *out, const struct diff *diff, const struct cause_change *cause,
                     size_t lines, size_t rows)
{
    lines += parts_shown(diff, cause).count + 2; /* with this row, and that of the others */
    if (rows > 0 && !text_out_takes_row(out, rows, lines))
        return false;
    return out->top > 0 || size_of_change(cause->values) >= larger_total(diff) / MIN_CHANGE_DIVISOR ||
           diff_cause_is_large(diff, cause);
}

/* The pools start after the widest call site whose row is not too wide. */
static size_t column_of_pools(const struct text_out *out, const struct diff *diff)
{
    size_t widest = 0;
    size_t rows = 0;
    size_t lines = out->lines;
    for (const struct cause_change *cause = diff->causes; cause < diff->causes + diff->cause_count; cause++) {
        if (!gets_row(out, diff, cause, lines, rows))
            continue;
        rows++;
        lines += 1 + parts_shown(diff, cause).count;
        size_t columns = diff_where_text(cause).columns;
        if (WHERE_COLUMN + columns + tag_of(cause).columns <= text_out_table_columns(out))
            widest = max_u64(widest, columns);
    }
    return WHERE_COLUMN + widest;
}

static void put_causes(struct text_out *out, const struct diff *diff)
{
    diff_put_titles(out, "STATE     WHERE");
    size_t pool_column = column_of_pools(out, diff);
    size_t shown = 0;
    double other_values[SIDES] = {0};
    for (const struct cause_change *cause = diff->causes; cause < diff->causes + diff->cause_count; cause++) {
        if (gets_row(out, diff, cause, out->lines, shown)) {
            put_cause(out, diff, cause, pool_column);
            shown++;
        } else {
            other_values[BEFORE] += cause->values[BEFORE];
            other_values[AFTER] += cause->values[AFTER];
        }
    }
    size_t others = diff->cause_count - shown;
    if (others == 0)
        return;
    struct text_line line = values_text(diff, other_values);
    line_pad(&line, WHERE_COLUMN);
    line_format(&line, "%zu other cause%s", others, others == 1 ? "" : "s");
    text_out_put(out, line.text);
}

char *diff_text_for(const struct diff *diff, struct terminal terminal)
{
    struct text_out out = {.terminal = terminal, .top = diff->comparison.top};
    put_heading(&out, diff);
    diff_put_pauses(&out, diff);
    diff_put_hangs(&out, diff);
    diff_put_latencies(&out, &diff->latency);
    if (diff->cause_count > 0) {
        put_pools(&out, diff);
        diff_put_root_causes(&out, diff);
        put_causes(&out, diff);
    } else {
        text_out_put(&out, "");
        text_out_put(&out, "Neither file has any such time.");
    }
    return text_out_close(&out);
}

char *diff_text(const struct diff *diff)
{
    return diff_text_for(diff, NO_TERMINAL);
}
