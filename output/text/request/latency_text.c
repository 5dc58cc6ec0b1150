#include "output/text/request/latency_text.h"

#include <string.h>

#include "output/text/cause_details.h"
#include "output/text/cause_where.h"
#include "output/text/request/length_text.h"

#define LATENCY_ROW " %8s %9s %9s %9s"

enum {
    USUAL_POOLS = 3,
    USUAL_ENDPOINTS = 3, /* of the first pool; the others have none */
    USUAL_TAILS = 2,
    MIN_NOTABLE_WAIT_TICKS = 20, /* without a top, for the longest wait at a cause */
    MIN_NAME_COLUMNS = 20,
    FIGURES_COLUMNS = 55,
    MIN_ENDPOINT_DIVISOR = 100, /* an endpoint gets a row from 1/100 of its pool's time */
    FURTHER_DIVISOR = 5, /* a further cause is named from 1/5 of its tail, and a tail from 1/5 of the first */
    LINES_BEFORE_CAUSES = 15, /* beyond these, the section takes no lines from the causes */
};

struct latency_table {
    struct text_out *out;
    const struct profile *profile;
    const struct request_findings *findings;
    size_t pools;        /* that are shown */
    size_t name_columns; /* 0 while the names are only measured */
    size_t widest_name;
};

/* Measures the name, or else pads it. False if it was only measured. */
static bool begin_row(struct latency_table *table, struct text_line *line)
{
    if (table->name_columns == 0) {
        if (line->columns + FIGURES_COLUMNS <= text_out_table_columns(table->out))
            table->widest_name = max_u64(table->widest_name, line->columns);
        return false;
    }
    /* As in the table of pools, a name that is too wide gets a line of its own, except in a file. */
    if (line->is_cut || (line->columns > table->name_columns && table->out->terminal.columns > 0)) {
        text_out_put_line(table->out, line);
        table->out->lines--;
        *line = (struct text_line){0};
    }
    line_pad(line, table->name_columns);
    return true;
}

static void add_remarks(struct text_line *line, const struct latency *pool)
{
    line_format(line, "  %s", boundary_text(pool->boundary));
    if (pool->endpoint)
        line_format(line, ", all %s", pool->endpoint);
    if (pool->misses_short && pool->count > pool->open)
        line_add(line, ", short ones are missed");
    if (pool->endless > 0)
        line_format(line, ", %s%s ran throughout", number_text_of(pool->endless, 0, "").text,
                    pool->count > 0 ? " more" : "");
}

static void put_row(struct latency_table *table, const struct latency *row)
{
    const struct profile *profile = table->profile;
    struct text_line line = {0};
    if (row->is_endpoint)
        line_format(&line, "  %s", endpoint_text(row));
    else
        line_add_styled(&line, STYLE_POOL, row->pool);
    if (!begin_row(table, &line))
        return;
    line_format(&line, LATENCY_ROW, rate_text(profile, row, "").text,
                length_text(profile, row->lengths[MEDIAN]).text, length_text(profile, row->lengths[P99]).text,
                length_text(profile, row->lengths[LONGEST]).text);
    line_begin_last_column(&line);
    if (!row->is_endpoint)
        add_remarks(&line, row);
    text_out_put_line(table->out, &line);
}

static size_t tails_shown(const struct text_out *out, const struct tails *tails)
{
    if (out->top > 0)
        return min_u64(tails->count, out->top);
    size_t count = 0;
    for (; count < min_u64(tails->count, USUAL_TAILS); count++) {
        const struct tail *tail = &tails->rows[count];
        if (tail->latency->is_background || tail->slow_ticks < tails->rows[0].slow_ticks / FURTHER_DIVISOR)
            break;
    }
    return count;
}

static bool has_shown_tail(const struct latency_table *table, const struct latency *endpoint)
{
    const struct tails *tails = &table->findings->tails;
    for (size_t i = 0; i < tails_shown(table->out, tails); i++)
        if (tails->rows[i].latency == endpoint)
            return true;
    return false;
}

static bool is_notable(const struct latency_table *table, double ticks, const struct latency *pool)
{
    return table->out->top > 0 || ticks >= pool->ticks / MIN_ENDPOINT_DIVISOR;
}

static void put_pool(struct latency_table *table, const struct latency *pool, size_t max_endpoints)
{
    const struct latencies *latencies = &table->findings->latencies;
    put_row(table, pool);
    size_t shown = 0;
    double other_ticks = pool->ticks;
    for (size_t i = 0; i < latencies->endpoint_count; i++) {
        const struct latency *row = &latencies->endpoints[i];
        bool fits = shown < max_endpoints && is_notable(table, row->ticks, pool);
        if (is_same_pool(row, pool) && (fits || has_shown_tail(table, row))) {
            put_row(table, row);
            other_ticks -= row->ticks;
            shown++;
        }
    }
    size_t others = pool->endpoint_count - shown;
    if (shown == 0 || others == 0 || !is_notable(table, other_ticks, pool) || table->name_columns == 0)
        return;
    struct text_line line = {0};
    line_format(&line, "  %zu other endpoint%s", others, others == 1 ? "" : "s");
    text_out_put_styled(table->out, STYLE_QUIET, line.text);
}

static void put_pools(struct latency_table *table)
{
    for (size_t i = 0; i < table->pools; i++) {
        size_t usual_endpoints = i == 0 ? USUAL_ENDPOINTS : 0;
        put_pool(table, &table->findings->latencies.pools[i],
                 table->out->top > 0 ? table->out->top : usual_endpoints);
    }
}

static size_t pools_shown(const struct text_out *out, const struct latencies *latencies)
{
    if (out->top > 0)
        return min_u64(latencies->pool_count, out->top);
    size_t count = 0;
    while (count < min_u64(latencies->pool_count, USUAL_POOLS) && !latencies->pools[count].is_background)
        count++;
    return count;
}

void line_add_tail_cause(struct text_line *line, const struct profile *profile, const struct tail *tail,
                         size_t cause)
{
    const struct cause *row = &tail->causes.rows[cause];
    line_format(line, "%s in ",
                percent_text(min_u64(row->ticks, tail->slow_ticks), tail->slow_ticks, 0).text);
    line_add_styled(line, STYLE_STRONG, cause_where_text(profile, row).text);
}

static void add_comparison(struct text_line *line, const struct profile *profile, const struct tail *tail,
                           size_t cause)
{
    if (!tail->knows_usual)
        return;
    if (tail->usual_cause_ticks[cause] == 0)
        line_add(line, ", which the others never enter");
    else
        line_format(line, ", %s each against %s in the others",
                    time_text(profile, tail_slow_ticks_each(tail, cause)).text,
                    time_text(profile, tail_usual_ticks_each(tail, cause)).text);
}

static void put_tail(struct text_out *out, const struct profile *profile, const struct tail *tail)
{
    const struct latency *latency = tail->latency;
    struct text_line line = {0};
    line_add_styled(&line, STYLE_ALERT, "slowest");
    line_format(&line, " %s of ", small_percent_text(latency->split.slow_count, latency->count).text);
    if (latency->is_endpoint && latency->endpoint)
        line_add(&line, latency->endpoint);
    else
        line_add_styled(&line, STYLE_POOL, latency->pool);
    if (latency->is_endpoint && !latency->endpoint)
        line_add(&line, " without an endpoint");
    line_format(&line, " (over %s)", time_text(profile, latency->split.ticks).text);
    if (tail->causes.count == 0)
        text_out_put_line(out, &line);
    for (size_t i = 0; i < tail->causes.count; i++) {
        const struct cause *cause = &tail->causes.rows[i];
        if (i > 0 && cause->ticks < tail->slow_ticks / FURTHER_DIVISOR)
            continue;
        line_add(&line, i == 0 ? ": " : "  and ");
        line_add_tail_cause(&line, profile, tail, i);
        add_comparison(&line, profile, tail, i);
        text_out_put_line(out, &line);
        line = (struct text_line){0};
        struct cause_details details = details_of_spike(cause);
        if (!cause->is_shared ||
            cause->parts.callers[0].ticks < cause->ticks / 2) /* it would explain little */
            details.callers = 0;
        if (i == 0 || out->top > 0)
            put_cause_details(out, profile, cause, &details);
    }
}

void summary_put_latencies(struct text_out *out, const struct profile *profile,
                           const struct request_findings *findings)
{
    struct latency_table table = {.out = out,
                                  .profile = profile,
                                  .findings = findings,
                                  .pools = pools_shown(out, &findings->latencies),
                                  .widest_name = MIN_NAME_COLUMNS};
    if (table.pools == 0)
        return;
    size_t lines_before = out->lines;
    put_pools(&table);
    table.name_columns = table.widest_name;
    struct text_line line = {0};
    line_format(&line, "%-*s" LATENCY_ROW, (int)table.name_columns, "REQUESTS", "PER S", "MEDIAN", "P99",
                "LONGEST");
    size_t others = findings->latencies.all_pool_count - table.pools;
    if (others > 0)
        line_format(&line, "  (--top has %zu more)", others);
    text_out_put_styled(out, STYLE_QUIET, line.text);
    put_pools(&table);
    for (size_t i = 0; i < tails_shown(out, &findings->tails); i++)
        put_tail(out, profile, &findings->tails.rows[i]);
    text_out_put(out, "");
    out->lines = min_u64(out->lines, max_u64(lines_before, LINES_BEFORE_CAUSES));
}

struct text_line single_wait_text(const struct profile *profile, const struct single_waits *waits,
                                  const struct cause *cause)
{
    const struct single_wait *wait = single_wait_of(waits, cause);
    struct text_line line = {0};
    if (!wait || !wait->has_whole_wait || (profile->top == 0 && wait->longest_ticks < MIN_NOTABLE_WAIT_TICKS))
        return line;
    line_pad(&line, WHERE_COLUMN);
    struct number_text longest = length_text(profile, longest_single_wait(wait));
    struct number_text share = percent_text(min_u64((uint64_t)wait->ticks, cause->ticks), cause->ticks, 0);
    if (wait->count < 1.5)
        line_format(&line, "%s in one wait of %s", share.text, longest.text);
    else
        line_format(&line, "%s in %s%s waits of %s or more: median %s, longest %s", share.text,
                    wait->is_estimate ? "~" : "", number_text_of(wait->count, 0, "").text,
                    time_text(profile, MIN_SINGLE_WAIT_TICKS).text,
                    time_text(profile, wait->median_ticks).text, longest.text);
    return line;
}
