#include "output/text/request/latency_diff_text.h"

#include <string.h>

#include "output/text/call_site_text.h"
#include "output/text/diff_numbers.h"
#include "output/text/request/latency_text.h"
#include "output/text/request/length_text.h"

enum { USUAL_POOLS = 2, USUAL_ENDPOINTS = 2, USUAL_WAITS = 2 };

enum { COLUMNS = 4 };

/* The rows are made twice, first only to measure the columns. */
struct lengths_table {
    struct text_out *out;
    const struct latency_diff *diff;
    bool is_measuring;
    bool has_titles;
    size_t widths[COLUMNS]; /* each with the space before it */
};

static struct text_line begin_line(struct lengths_table *table, const char *before, const char *after,
                                   const char *change, const char *relative)
{
    const char *cells[COLUMNS] = {before, after, change, relative};
    struct text_line line = {0};
    for (size_t i = 0; i < COLUMNS; i++) {
        table->widths[i] = max_u64(table->widths[i], strlen(cells[i]) + (i > 0));
        line_format(&line, "%*s", (int)table->widths[i], cells[i]);
    }
    line_add(&line, "  ");
    line_begin_last_column(&line);
    return line;
}

static void put_row(const struct lengths_table *table, const struct text_line *line)
{
    if (!table->is_measuring)
        text_out_put_line(table->out, line);
}

/* The change is left out if it may be noise. */
static struct text_line lengths_line(struct lengths_table *table, const struct length lengths[SIDES],
                                     bool has_changed)
{
    const struct latency_diff *diff = table->diff;
    struct text_line change = {0};
    struct number_text relative = {""};
    if (has_changed) {
        const struct profile *profile = diff->profiles[AFTER];
        double ms[SIDES] = {ticks_in_ms(diff->profiles[BEFORE], lengths[BEFORE].ticks),
                            ticks_in_ms(profile, lengths[AFTER].ticks)};
        line_format(&change, "%c%s", ms[AFTER] > ms[BEFORE] ? '+' : '-',
                    time_text(profile, size_of_change(ms) / ticks_in_ms(profile, 1)).text);
        relative = relative_change_text(ms);
    }
    return begin_line(table, length_text(diff->profiles[BEFORE], lengths[BEFORE]).text,
                      length_text(diff->profiles[AFTER], lengths[AFTER]).text, change.text, relative.text);
}

static void put_rates(struct lengths_table *table, const struct latency_change *change)
{
    const struct latency_diff *diff = table->diff;
    struct number_text texts[SIDES] = {{"-"}, {"-"}};
    double rates[SIDES] = {0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (change->sides[side]) {
            texts[side] = rate_text(diff->profiles[side], change->sides[side], "/s");
            rates[side] = latency_per_s(change->sides[side], diff->profiles[side]);
        }
    }
    bool has_rate = rates[BEFORE] > 0 || rates[AFTER] > 0;
    struct text_line line = begin_line(table, texts[BEFORE].text, texts[AFTER].text, "",
                                       has_rate ? relative_change_text(rates).text : "");
    if (change->named->is_endpoint)
        line_format(&line, "%s in ", endpoint_text(change->named));
    line_add_styled(&line, STYLE_POOL, change->named->pool);
    if (!change->named->is_endpoint)
        line_format(&line, ": %s", boundary_text(change->named->boundary));
    put_row(table, &line);
}

/* A pool has the median, the p99 and the longest. Above the median, the first percentile that changed is
 * shown too. An endpoint has only what changed. */
static void put_lengths(struct lengths_table *table, const struct latency_change *change)
{
    const struct latency_diff *diff = table->diff;
    bool has_shown_change = false;
    for (enum percentile percentile = 0; percentile < PERCENTILES; percentile++) {
        struct length lengths[SIDES] = {0};
        for (enum side side = BEFORE; side < SIDES; side++)
            if (change->sides[side])
                lengths[side] = change->sides[side]->lengths[percentile];
        bool has_changed = length_change(diff, change, percentile) > 0;
        bool is_usual = percentile == MEDIAN || percentile == P99 || percentile == LONGEST;
        bool is_shown = has_changed && !has_shown_change;
        if (is_usual)
            is_shown = has_changed || !change->named->is_endpoint || table->out->top > 0;
        has_shown_change = has_shown_change || has_changed;
        if (!is_shown || (lengths[BEFORE].kind == LENGTH_UNKNOWN && lengths[AFTER].kind == LENGTH_UNKNOWN))
            continue;
        struct text_line line = lengths_line(table, lengths, has_changed);
        line_add(&line, "  ");
        line_add_styled(&line, has_changed ? STYLE_STRONG : STYLE_PLAIN, percentile_name(percentile));
        put_row(table, &line);
    }
}

static void put_tail(struct lengths_table *table, const struct tail_change *change)
{
    const struct latency_diff *diff = table->diff;
    const struct profile *profile = diff->profiles[change->side];
    struct number_text shares[SIDES] = {{"-"}, {"-"}};
    for (enum side side = BEFORE; side < SIDES; side++)
        if (change->shares[side] >= 0)
            shares[side] = small_percent_text(change->shares[side], 1);
    bool has_both = change->shares[BEFORE] >= 0 && change->shares[AFTER] >= 0;
    struct text_line line = begin_line(table, shares[BEFORE].text, shares[AFTER].text, "",
                                       has_both && change->shares[BEFORE] + change->shares[AFTER] > 0
                                           ? relative_change_text(change->shares).text
                                           : "");
    line_format(&line, "  over %s", time_text(profile, change->tail->latency->split.ticks).text);
    if (change->tail->causes.count > 0) {
        line_add(&line, change->side == BEFORE ? "; before, " : "; after, ");
        line_add_tail_cause(&line, profile, change->tail, 0);
    }
    put_row(table, &line);
}

static void put_change(struct lengths_table *table, const struct latency_change *change)
{
    const struct latency_diff *diff = table->diff;
    put_rates(table, change);
    put_lengths(table, change);
    for (size_t i = 0; i < diff->tail_count; i++)
        if (diff->tails[i].change == change)
            put_tail(table, &diff->tails[i]);
}

static bool is_foreground(const struct latency_change *change)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        if (change->sides[side] && !change->sides[side]->is_background)
            return true;
    return false;
}

static bool has_tail(const struct latency_diff *diff, const struct latency_change *change)
{
    for (size_t i = 0; i < diff->tail_count; i++)
        if (diff->tails[i].change == change)
            return true;
    return false;
}

static void put_titles_once(struct lengths_table *table)
{
    if (table->has_titles || table->is_measuring)
        return;
    table->has_titles = true;
    text_out_put(table->out, "");
    struct text_line line = begin_line(table, "BEFORE", "AFTER", "CHANGE", "");
    line_add(&line, "REQUESTS");
    text_out_put_styled(table->out, STYLE_QUIET, line.text);
}

/* Without a top, only the first pool is shown whether or not it changed. */
static void put_changes(struct lengths_table *table)
{
    const struct latency_diff *diff = table->diff;
    size_t pools = 0;
    size_t endpoints = 0;
    for (const struct latency_change *change = diff->rows; change < diff->rows + diff->count; change++) {
        bool is_endpoint = change->named->is_endpoint;
        size_t *shown = is_endpoint ? &endpoints : &pools;
        size_t usual_rows = is_endpoint ? USUAL_ENDPOINTS : USUAL_POOLS;
        bool is_notable = change->factor > 0 || has_tail(diff, change) || (!is_endpoint && pools == 0);
        if (table->out->top > 0 ? *shown >= table->out->top
                                : *shown >= usual_rows || !is_notable || !is_foreground(change))
            continue;
        (*shown)++;
        put_titles_once(table);
        put_change(table, change);
    }
}

struct text_line wait_change_where_text(const struct latency_diff *diff, const struct wait_change *change)
{
    enum side side = change->sides[AFTER] ? AFTER : BEFORE;
    return call_site_text(diff->profiles[side], &change->sides[side]->site, 0, change->sides[side]->lock);
}

static void put_waits(struct lengths_table *table)
{
    const struct latency_diff *diff = table->diff;
    size_t shown = min_u64(diff->wait_count, table->out->top > 0 ? table->out->top : USUAL_WAITS);
    for (const struct wait_change *change = diff->waits; change < diff->waits + shown && change->factor > 0;
         change++) {
        put_titles_once(table);
        struct length lengths[SIDES] = {longest_wait_on(change, BEFORE), longest_wait_on(change, AFTER)};
        struct text_line line = lengths_line(table, lengths, true);
        line_add(&line, "longest single wait in ");
        line_add_styled(&line, STYLE_STRONG, wait_change_where_text(diff, change).text);
        put_row(table, &line);
    }
}

void diff_put_latencies(struct text_out *out, const struct latency_diff *diff)
{
    if (diff->findings[BEFORE].latencies.pool_count == 0 || diff->findings[AFTER].latencies.pool_count == 0)
        return;
    size_t lines = out->lines;
    /* Unless a value needs more, the columns are as wide as those of the other tables. */
    struct lengths_table table = {.out = out, .diff = diff, .is_measuring = true, .widths = {7, 9, 9, 8}};
    put_changes(&table);
    put_waits(&table);
    table.is_measuring = false;
    put_changes(&table);
    put_waits(&table);
    out->lines = lines;
}
