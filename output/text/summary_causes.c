#include "output/text/summary_causes.h"

#include "base/special_frames.h"
#include "output/text/call_site_text.h"
#include "output/text/cause_details.h"
#include "output/text/cause_parts_text.h"
#include "output/text/number_text.h"
#include "profile/focus.h"

#define CAUSE_ROW "%6s  %7s  %-8s  "

/* The shares of a cause from which its hottest line stands for all of it, and from which it is mentioned. */
#define DOMINANT_LINE_SHARE 0.95
#define NOTABLE_LINE_SHARE 0.3

enum { MIN_CAUSE_DIVISOR = 1000 }; /* a cause gets a row from 1/1000 of busy time */

struct text_line cause_where_text(const struct profile *profile, const struct cause *cause)
{
    if (cause->state == STATE_BLOCKED) {
        struct call_site first = cause->site;
        first.line = cause->first_line;
        return call_site_text(profile, &first, cause->last_line, cause->lock);
    }
    const struct call_site *hottest = &cause->hottest;
    double share = (double)cause->hottest_ticks / (double)cause->ticks;
    bool is_dominant = share >= DOMINANT_LINE_SHARE;
    struct text_line where = call_site_text(profile, is_dominant ? hottest : &cause->site, 0, cause->lock);
    if (!is_dominant && share >= NOTABLE_LINE_SHARE && (int32_t)hottest->line > 0) {
        line_format(&where, " (%s at line %u", percent_text(cause->hottest_ticks, cause->ticks, 0).text,
                    hottest->line);
        line_add_callee(&where, profile, hottest);
        line_add(&where, ")");
    }
    if (main_peer_of(cause))
        line_add_peer(&where, is_dominant ? hottest : &cause->site, main_peer_of(cause));
    if (cause->ticks_without_debug_data > cause->ticks / 20)
        line_format(&where, " (%s " NO_DEBUG_DATA_FRAME ")",
                    percent_text(cause->ticks_without_debug_data, cause->ticks, 0).text);
    return where;
}

static struct text_line tag_of(const struct cause *cause)
{
    return pool_tag(pools_text(&cause->parts.pools).text);
}

/* A pool_column of 0 leaves the pool out. */
static void put_cause(struct text_out *out, const struct profile *profile, const struct cause *cause,
                      size_t rank, uint64_t busy_ticks, size_t pool_column)
{
    struct text_line tag = pool_column ? tag_of(cause) : (struct text_line){0};
    struct text_line line = {0};
    line_format(&line, CAUSE_ROW, percent_text(cause->ticks, busy_ticks, 1).text,
                threads_text(profile, cause->ticks).text, thread_state_name(cause->state));
    text_out_put_cause(out, &line, cause_where_text(profile, cause).text, tag.text, pool_column);
    struct cause_details details = details_of_cause(cause, rank, busy_ticks);
    put_cause_details(out, profile, cause, &details);
}

void summary_put_spike_cause(struct text_out *out, const struct profile *profile, const struct cause *cause,
                             const char *share)
{
    struct text_line line = {0};
    line_format(&line, CAUSE_ROW, "", share, thread_state_name(cause->state));
    text_out_put_cause(out, &line, cause_where_text(profile, cause).text, "", 0);
    struct cause_details details = details_of_spike(cause);
    put_cause_details(out, profile, cause, &details);
}

/* How many causes get a row, below what out already has. */
static size_t causes_shown(const struct text_out *out, const struct causes *causes, uint64_t busy_ticks)
{
    size_t lines = out->lines;
    size_t count = 0;
    for (; count < causes->count; count++) {
        const struct cause *cause = &causes->rows[count];
        size_t lines_for_others = count + 1 < causes->all_count ? 1 : 0;
        struct cause_details details = details_of_cause(cause, count, busy_ticks);
        lines += 1 + lines_of_details(&details);
        if (count > 0 && !text_out_takes_row(out, count, lines + lines_for_others))
            break;
        if (out->top == 0 && count > 0 && cause->ticks < busy_ticks / MIN_CAUSE_DIVISOR)
            break;
    }
    return count;
}

/* The pools start after the widest call site. One whose row is too wide is ignored, so that it does not push
 * the pools of the other rows far to the right. */
static size_t column_of_pools(const struct text_out *out, const struct profile *profile,
                              const struct causes *causes, size_t shown)
{
    size_t widest = 0;
    for (size_t i = 0; i < shown; i++) {
        size_t columns = cause_where_text(profile, &causes->rows[i]).columns;
        size_t row_columns = WHERE_COLUMN + columns + tag_of(&causes->rows[i]).columns;
        if (columns > widest && row_columns <= text_out_table_columns(out))
            widest = columns;
    }
    return WHERE_COLUMN + widest;
}

void summary_put_causes(struct text_out *out, const struct profile *profile, const struct causes *causes,
                        uint64_t busy_ticks)
{
    struct text_line line = {0};
    line_format(&line, CAUSE_ROW "WHERE  (SHARE is of %s)", "SHARE", "THREADS", "STATE",
                profile_has_focus(profile) ? "the busy time in focus" : "all busy time");
    text_out_put_styled(out, STYLE_QUIET, line.text);
    size_t shown = causes_shown(out, causes, busy_ticks);
    size_t pool_column = causes->has_several_pools ? column_of_pools(out, profile, causes, shown) : 0;
    uint64_t other_ticks = busy_ticks;
    for (size_t i = 0; i < shown; i++) {
        put_cause(out, profile, &causes->rows[i], i, busy_ticks, pool_column);
        other_ticks -= causes->rows[i].ticks;
    }
    size_t others = causes->all_count - shown;
    if (others == 0)
        return;
    line = (struct text_line){0};
    line_format(&line, CAUSE_ROW "%zu other cause%s", percent_text(other_ticks, busy_ticks, 1).text,
                threads_text(profile, other_ticks).text, "", others, others == 1 ? "" : "s");
    text_out_put(out, line.text);
}
