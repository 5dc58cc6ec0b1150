#include "output/text/summary/summary_pools.h"

#include <string.h>

#include "base/minmax.h"
#include "output/text/number_text.h"
#include "output/text/queue_text.h"

#define POOL_ROW "  %7s  %7s"

enum {
    MIN_NAME_COLUMNS = 20,
    USUAL_INFERRED_POOLS = 12,
    MAX_INFERRED_POOLS = 100, /* about what a text_line holds */
    FIGURES_COLUMNS = 35,     /* what the names leave for the figures and "saturated" */
};

/* A whole number, unless threads started or ended. */
static struct number_text pool_size_text(const struct profile *profile, uint64_t ticks)
{
    struct number_text size = threads_text(profile, ticks);
    char *point = strchr(size.text, '.');
    if (point && strcmp(point, ".0") == 0)
        *point = '\0';
    return size;
}

/* A small wait for a CPU is only that of the threads' wake-ups, and is not shown. */
static bool shows_cpu_wait(const struct profile *profile, const struct pool_usage *usage)
{
    return usage->starved ||
           (usage->queued_share >= 0.05 && average_threads(profile, usage->busy_ticks) >= 0.1);
}

/* What goes before the next remark, in a line whose remarks begin at the column start. */
static const char *separator(const struct text_line *line, size_t start)
{
    return line->columns > start ? ", " : "  ";
}

static void add_remarks(struct text_line *line, const struct profile *profile, const struct pool_usage *usage)
{
    size_t start = line->columns;
    if (usage->saturated)
        line_add_styled(line, STYLE_ALERT, "  saturated");
    uint64_t sampled_busy_ticks = usage->busy_ticks - usage->filtered_out_ticks;
    if (usage->focused_busy_ticks > 0 &&
        usage->focused_busy_ticks < sampled_busy_ticks - sampled_busy_ticks / 20)
        line_format(line, "%s%s busy in focus", separator(line, start),
                    threads_text(profile, usage->focused_busy_ticks).text);
    if (usage->is_partial)
        line_format(line, "%sthe filter may hide idle time", separator(line, start));
    if (usage->filtered_out_ticks > usage->ticks / 100)
        line_format(line, "%s%s renamed out of the filter", separator(line, start),
                    threads_text(profile, usage->filtered_out_ticks).text);
    if (usage->left_filter_ticks > usage->ticks / 100)
        line_format(line, "%s%s more left the filter", separator(line, start),
                    threads_text(profile, usage->left_filter_ticks).text);
    if (usage->maybe_idle_ticks > usage->ticks / 10)
        line_format(line, "%s%s may be idle (stack cut or missing)", separator(line, start),
                    threads_text(profile, usage->maybe_idle_ticks).text);
    if (shows_cpu_wait(profile, usage))
        line_format(line, "%s%s%s of busy time waited for a CPU", separator(line, start),
                    usage->starved ? "starved: " : "",
                    number_text_of(100 * usage->queued_share, 0, "%").text);
    line_add_queue(line, separator(line, start), usage);
}

static void put_pool(struct text_out *out, const struct profile *profile, const struct pool_usage *usage,
                     size_t name_columns)
{
    struct text_line line = {0};
    line_add_styled(&line, STYLE_POOL, usage->name);
    /* A name that is wider than its column gets a line of its own, except in a file. */
    if (line.is_cut || (line.columns > name_columns && out->terminal.columns > 0)) {
        text_out_put_line(out, &line);
        out->lines--;
        line = (struct text_line){0};
    }
    line_pad(&line, name_columns);
    line_format(&line, POOL_ROW "  %4s", pool_size_text(profile, usage->ticks).text,
                threads_text(profile, usage->busy_ticks).text,
                usage->is_partial ? "" : percent_text(usage->busy_ticks, usage->ticks, 0).text);
    line_begin_last_column(&line);
    add_remarks(&line, profile, usage);
    text_out_put_line(out, &line);
}

/* Whether pool a comes before b in the list of pools with inferred idle time. */
static bool has_more_inferred(const struct pool_usage *a, const struct pool_usage *b)
{
    if (a->inferred_idle_ticks != b->inferred_idle_ticks)
        return a->inferred_idle_ticks > b->inferred_idle_ticks;
    return a < b;
}

/* The pool that follows `previous`, which may be NULL, in that list. NULL at the end. */
static const struct pool_usage *next_inferred(const struct pool_usages *usages,
                                              const struct pool_usage *previous)
{
    const struct pool_usage *next = NULL;
    for (const struct pool_usage *pool = usages->pools; pool < usages->pools + usages->count; pool++) {
        if (pool->inferred_idle_ticks == 0 || (previous && !has_more_inferred(previous, pool)))
            continue;
        if (!next || has_more_inferred(pool, next))
            next = pool;
    }
    return next;
}

static void put_inferred_pools(struct text_out *out, const struct profile *profile,
                               const struct pool_usages *usages)
{
    size_t count = 0;
    for (size_t i = 0; i < usages->count; i++)
        count += usages->pools[i].inferred_idle_ticks > 0;
    if (count == 0)
        return;
    size_t shown =
        min_u64(count, profile->top > 0 ? min_u64(profile->top, MAX_INFERRED_POOLS) : USUAL_INFERRED_POOLS);
    struct text_line line = {0};
    line_add(&line, "idle by inference (--infer=off counts it as busy): ");
    const struct pool_usage *pool = NULL;
    for (size_t i = 0; i < shown; i++) {
        pool = next_inferred(usages, pool);
        line_format(&line, "%s%s", i > 0 ? ", " : "", pool->name);
    }
    if (shown < count)
        line_format(&line, " and %zu more", count - shown);
    text_out_put_styled(out, STYLE_QUIET, line.text);
}

void summary_put_pools(struct text_out *out, const struct profile *profile, const struct pool_usages *usages)
{
    size_t shown = text_out_pool_rows(out, usages->count);
    size_t columns = MIN_NAME_COLUMNS;
    for (size_t i = 0; i < shown; i++) {
        size_t name_columns = columns_of(usages->pools[i].name);
        if (name_columns + FIGURES_COLUMNS <= text_out_table_columns(out))
            columns = max_u64(columns, name_columns);
    }
    struct text_line line = {0};
    line_format(&line, "%-*s" POOL_ROW "  (%% of its threads)", (int)columns, "POOL", "THREADS", "BUSY");
    text_out_put_styled(out, STYLE_QUIET, line.text);
    for (size_t i = 0; i < shown; i++)
        put_pool(out, profile, &usages->pools[i], columns);

    struct text_line name = {0};
    line_format(&name, "%zu other pool%s", usages->count - shown, usages->count - shown == 1 ? "" : "s");
    struct pool_usage others = {.name = name.text, .queued_share = -1, .queue = QUEUE_USAGE_UNKNOWN};
    for (size_t i = shown; i < usages->count; i++) {
        others.is_partial |= usages->pools[i].is_partial;
        others.ticks += usages->pools[i].ticks;
        others.filtered_out_ticks += usages->pools[i].filtered_out_ticks;
        others.busy_ticks += usages->pools[i].busy_ticks;
    }
    if (others.ticks > 0)
        put_pool(out, profile, &others, columns);
    put_inferred_pools(out, profile, usages);
}
