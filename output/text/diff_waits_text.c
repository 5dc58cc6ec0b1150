#include "output/text/diff_waits_text.h"

#include "analysis/time/pauses.h"
#include "base/minmax.h"
#include "output/text/diff_numbers.h"
#include "output/text/hop_text.h"
#include "output/text/queue_text.h"
#include "output/text/summary/summary_hangs.h"
#include "output/text/summary/summary_pauses.h"

enum {
    USUAL_HANGS = 2, /* for each side */
    USUAL_ROOTS = 3,
    MIN_ROOT_DIVISOR = 50, /* without --top, a root cause must change by 1/50 of the larger total */
    POOL_COLUMN = 35,
};

static const char *const side_names[SIDES] = {"before", "after"};
static const struct number_text unknown = {"?"};

static void put_hang(struct text_out *out, const struct diff *diff, enum side side,
                     const struct hang_finding *finding)
{
    const struct profile *profile = diff->comparison.sides[side].profile;
    struct text_line line = {0};
    line_format(&line, "%s: ", side_names[side]);
    line_add_hang(&line, profile, finding);
    text_out_put_line(out, &line);
}

void diff_put_hangs(struct text_out *out, const struct diff *diff)
{
    const struct hang_findings *hangs = diff->waits.hangs;
    if (hangs[BEFORE].count + hangs[AFTER].count > 0)
        text_out_put(out, "");
    for (enum side side = BEFORE; side < SIDES; side++) {
        size_t shown = min_u64(hangs[side].count, out->top > 0 ? out->top : USUAL_HANGS);
        for (size_t i = 0; i < shown; i++)
            put_hang(out, diff, side, &hangs[side].rows[i]);
        if (shown < hangs[side].count) {
            struct text_line line = {0};
            line_format(&line, "%s: and %zu more; see --top", side_names[side], hangs[side].count - shown);
            text_out_put_line(out, &line);
        }
    }
}

/* Adds ", wait 800 ms -> 3 ms" or the like, unless both values are unknown. */
static void add_pair(struct text_line *line, const char *words, double before, double after,
                     struct number_text (*text_of)(double value))
{
    if (before >= 0 || after >= 0)
        line_format(line, "%s%s -> %s", words, before < 0 ? unknown.text : text_of(before).text,
                    after < 0 ? unknown.text : text_of(after).text);
}

static struct number_text count_text(double value)
{
    return number_text_of(value, 0, "");
}

static struct number_text amount_text(double value)
{
    return queue_amount_text(value, "");
}

void diff_put_queue(struct text_out *out, const struct pool_change *pool)
{
    const struct queue_usage *before = &pool->queues[BEFORE];
    const struct queue_usage *after = &pool->queues[AFTER];
    if (!queue_usage_is_notable(before) && !queue_usage_is_notable(after))
        return;
    struct text_line line = {0};
    line_pad(&line, POOL_COLUMN);
    line_begin_last_column(&line);
    add_pair(&line, "queued ", before->length, after->length, amount_text);
    add_pair(&line, ", wait ", before->wait_ms, after->wait_ms, queue_wait_text);
    add_pair(&line, ", tasks/s ", before->tasks_per_s, after->tasks_per_s, amount_text);
    if (before->limit > 0 && after->limit > 0 &&
        size_of_change((double[]){before->limit, after->limit}) >= 0.5)
        add_pair(&line, ", limit ", before->limit, after->limit, count_text);
    text_out_put_line(out, &line);
}

static struct number_text share_text(uint64_t part, uint64_t whole, int decimals)
{
    return whole > 0 ? percent_text(min_u64(part, whole), whole, decimals) : unknown;
}

static struct number_text longest_text(const struct pauses *pauses)
{
    return pauses->watched_ns > 0 ? pause_time_text(pauses->all.max) : unknown;
}

static void put_pauses(struct text_out *out, const struct pauses pauses[SIDES])
{
    struct text_line line = {0};
    line_format(&line, "JVM pauses: %s -> %s of the time, longest %s -> %s",
                share_text(pauses[BEFORE].all.sum, pauses[BEFORE].watched_ns, 1).text,
                share_text(pauses[AFTER].all.sum, pauses[AFTER].watched_ns, 1).text,
                longest_text(&pauses[BEFORE]).text, longest_text(&pauses[AFTER]).text);
    enum side worse = pauses[AFTER].all.max >= pauses[BEFORE].all.max ? AFTER : BEFORE;
    if (pauses[worse].longest_cause)
        line_format(&line, " (%s: %s)", side_names[worse], pauses[worse].longest_cause);
    for (enum side side = BEFORE; side < SIDES; side++)
        if (pauses[side].is_gc_only && !pauses[side == BEFORE ? AFTER : BEFORE].is_gc_only)
            line_format(&line, "; %s, only GC was seen", side_names[side]);
    text_out_put_line(out, &line);
}

void diff_put_pauses(struct text_out *out, const struct diff *diff)
{
    struct pauses pauses[SIDES];
    struct throttling throttling[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        pauses_find(&pauses[side], diff->comparison.sides[side].profile, WHOLE_PROFILE);
        throttling[side] = throttling_find(diff->comparison.sides[side].profile, WHOLE_PROFILE);
    }
    if (pauses_are_notable(&pauses[BEFORE]) || pauses_are_notable(&pauses[AFTER]))
        put_pauses(out, pauses);
    if (throttling[BEFORE].throttled_periods + throttling[AFTER].throttled_periods == 0)
        return;
    struct text_line line = {0};
    line_format(&line, "Container throttled: in %s -> %s of the periods",
                share_text(throttling[BEFORE].throttled_periods, throttling[BEFORE].periods, 0).text,
                share_text(throttling[AFTER].throttled_periods, throttling[AFTER].periods, 0).text);
    text_out_put_line(out, &line);
}

static struct number_text value_text(const struct diff *diff, const struct root_change *change,
                                     enum side side)
{
    if (change->is_unknown[side])
        return unknown;
    return number_text_of(shown_value(diff, change->values[side]), decimals_for(diff), "");
}

static void put_root(struct text_out *out, const struct diff *diff, const struct root_change *change)
{
    struct text_line line = {0};
    if (root_change_is_known(change))
        line = values_text(diff, change->values);
    else
        line_format(&line, VALUES_ROW, value_text(diff, change, BEFORE).text,
                    value_text(diff, change, AFTER).text, unknown.text, "");
    line_begin_last_column(&line);
    line_add_root_cause(&line, change->profile, &change->root);
    text_out_put_line(out, &line);
}

void diff_put_root_causes(struct text_out *out, const struct diff *diff)
{
    size_t rows = min_u64(diff->waits.root_count, out->top > 0 ? out->top : USUAL_ROOTS);
    double min_change = out->top > 0 ? 0 : larger_total(diff) / MIN_ROOT_DIVISOR;
    for (size_t i = 0; i < rows && size_of_change(diff->waits.roots[i].values) >= min_change; i++) {
        if (i == 0)
            diff_put_titles(out, "ROOT CAUSE  (the time that waits for it)");
        put_root(out, diff, &diff->waits.roots[i]);
    }
}
