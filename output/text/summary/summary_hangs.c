#include "output/text/summary/summary_hangs.h"

#include <inttypes.h>

#include "output/text/call_site_text.h"
#include "output/text/number_text.h"

enum {
    USUAL_HANGS = 3,       /* of each kind */
    MAX_COUNTED_LINES = 8, /* the most that deadlocks take from the screen's tables */
};

static struct number_text seconds_text(const struct profile *profile, int64_t ticks)
{
    return number_text_of(hang_seconds(profile, ticks), 1, " s");
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void add_kind(struct text_line *line, const struct hang *hang)
{
    line_add_styled(line, STYLE_ALERT, hang->kind == HANG_DEADLOCK ? "DEADLOCK" : "STUCK");
}

static void add_length(struct text_line *line, const struct profile *profile, const struct hang *hang)
{
    bool is_exact = !hang->may_be_older && (!hang->is_open || hang_lasts_until_end(profile, hang));
    line_format(line, " for %s%s", is_exact ? "" : "at least ", seconds_text(profile, hang_ticks(hang)).text);
}

static void add_thread_count(struct text_line *line, const struct hang *hang)
{
    line_format(line, ": %s%" PRIu32 " thread%s", hang->may_have_more ? "at least " : "", hang->threads,
                plural(hang->threads));
}

static void add_times(struct text_line *line, const struct profile *profile, const struct hang *hang)
{
    if (hang->first_tick <= 0) {
        line_add(line, ", already there when the recording began");
    } else {
        line_format(line, ", since %s", seconds_text(profile, hang->first_tick).text);
        line_add_clock_time(line, profile, (uint64_t)hang->first_tick);
        if (hang->may_be_older)
            line_add(line, " or earlier");
    }
    if (!hang_lasts_until_end(profile, hang))
        line_format(line, ", %s at %s", hang->is_open ? "last seen" : "ended",
                    seconds_text(profile, hang->end_tick).text);
}

struct text_line hang_where_text(const struct profile *profile, const struct hang_row *row,
                                 const struct call_site *site)
{
    struct text_line line = call_site_text(profile, site, 0, row->wait == HANG_WAIT_LOCK ? row->lock : NULL);
    if (row->peer)
        line_format(&line, " %s", row->peer);
    return line;
}

static void add_owner(struct text_line *line, const struct profile *profile, const struct hang_row *row)
{
    static const char *const words[HANG_WAITS] = {
        [HANG_WAIT_LOCK] = "held by",
        [HANG_WAIT_TASK] = "for a task that is run by",
        [HANG_WAIT_THREAD] = "for the end of",
        [HANG_WAIT_QUEUE] = "for a task in the queue of",
    };
    if (row->wait == HANG_WAIT_CONNECTION_CYCLE)
        line_add(line, "; each connection is held by a thread that waits for another (inferred)");
    if (!row->owner || !words[row->wait])
        return;
    line_format(line, ", %s ", words[row->wait]);
    bool is_pool = row->wait == HANG_WAIT_QUEUE;
    line_add_styled(line, STYLE_POOL, is_pool ? hang_pool_name(profile, row->owner) : row->owner);
    if (row->owner_is_inferred)
        line_add(line, " (inferred)");
}

static void put_row(struct text_out *out, const struct profile *profile, const struct hang_row *row,
                    const struct call_site *site)
{
    struct text_line line = {0};
    line_add(&line, "  ");
    line_add_styled(&line, STYLE_POOL, row->thread);
    if (row->threads > 1) {
        line_format(&line, " and %" PRIu32 " more of ", row->threads - 1);
        line_add_styled(&line, STYLE_POOL, hang_pool_name(profile, row->pool));
    }
    if (row->is_outside)
        line_add(&line, " (outside the filter)");
    line_format(&line, " %s in %s", row->threads > 1 ? "wait" : "waits",
                hang_where_text(profile, row, site).text);
    add_owner(&line, profile, row);
    text_out_put_line(out, &line);
}

static void put_hang(struct text_out *out, const struct profile *profile, const struct hang_finding *finding,
                     bool is_long_wait)
{
    const struct hang *hang = &finding->hang;
    struct text_line line = {0};
    if (is_long_wait)
        line_add(&line, "Long wait");
    else
        add_kind(&line, hang);
    add_length(&line, profile, hang);
    add_times(&line, profile, hang);
    add_thread_count(&line, hang);
    if (is_long_wait)
        line_format(&line, "; %s may be meant to wait for ever", hang->threads == 1 ? "it" : "they");
    if (hang->held_up > 0)
        line_format(&line, ", and %" PRIu32 " more behind %s", hang->held_up,
                    hang->threads == 1 ? "it" : "them");
    if (hang->kind == HANG_DEADLOCK && hang_is_of_one_pool(hang))
        line_add(&line, "; every worker of the pool waits for a task in its own queue");
    text_out_put_line(out, &line);

    uint64_t listed = 0;
    for (uint32_t i = 0; i < hang->row_count; i++) {
        struct hang_row row = hang_finding_row(finding, i);
        put_row(out, profile, &row, &finding->sites[i]);
        listed += row.threads;
    }
    if (listed < hang->threads) {
        line = (struct text_line){0};
        line_format(&line, "  and %" PRIu64 " more", hang->threads - listed);
        text_out_put_line(out, &line);
    }
}

/* noun is for the line about those that are left out. */
static void put_hangs(struct text_out *out, const struct profile *profile, const struct hang_finding *rows,
                      size_t count, const char *noun, bool are_long_waits)
{
    size_t shown = min_u64(count, out->top > 0 ? out->top : USUAL_HANGS);
    for (size_t i = 0; i < shown; i++)
        put_hang(out, profile, &rows[i], are_long_waits);
    if (shown < count) {
        struct text_line line = {0};
        line_format(&line, "and %zu more %s%s; see --top", count - shown, noun, plural(count - shown));
        text_out_put_line(out, &line);
    }
    text_out_put(out, "");
}

void summary_put_deadlocks(struct text_out *out, const struct profile *profile,
                           const struct hang_findings *findings)
{
    if (findings->deadlocks == 0)
        return;
    size_t lines = out->lines;
    put_hangs(out, profile, findings->rows, findings->deadlocks, "deadlock", false);
    out->lines = min_u64(out->lines, lines + MAX_COUNTED_LINES);
}

void summary_put_stuck(struct text_out *out, const struct profile *profile,
                       const struct hang_findings *findings)
{
    if (findings->count > findings->deadlocks)
        put_hangs(out, profile, findings->rows + findings->deadlocks, findings->count - findings->deadlocks,
                  "stuck group", false);
    if (findings->long_waits > 0)
        put_hangs(out, profile, findings->rows + findings->count, findings->long_waits, "long wait", true);
}

void line_add_hang(struct text_line *line, const struct profile *profile, const struct hang_finding *finding)
{
    const struct hang *hang = &finding->hang;
    add_kind(line, hang);
    add_length(line, profile, hang);
    add_thread_count(line, hang);
    line_add(line, hang->threads > 1 ? ", such as " : ", ");
    line_add_styled(line, STYLE_POOL, hang->rows->thread);
    line_format(line, " in %s", hang_where_text(profile, hang->rows, finding->sites).text);
}
