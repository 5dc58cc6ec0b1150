/* A diff as one screen of text. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/diff.h"
#include "base/clock.h"
#include "base/text.h"

#define FIGURES "%7s  %7s  %7s  %6s  "

enum {
    MOST_LINES = 30,
    MOST_POOLS = 7,
    MOST_NOTES = 2, /* of each side */
    NAME_COLUMNS = 40,
    POOL_COLUMNS = 32,
    WHERE_COLUMN = 45,
    SMALLEST_CHANGE = 500, /* for a row of its own: one part in so many of the larger total, */
    SMALLEST_CAUSE = 50,   /* or so large, changed or not */
};

struct sheet {
    const struct diff *diff;
    FILE *out;
    size_t lines;
    double scale; /* from the diff's unit to the one that is shown */
    int decimals;
    bool failed;
};

static void put(struct sheet *sheet, const char *text)
{
    sheet->failed |= fprintf(sheet->out, "%s\n", text) < 0;
    sheet->lines++;
}

static double larger_total(const struct diff *diff)
{
    return diff->totals[diff->totals[AFTER] > diff->totals[BEFORE] ? AFTER : BEFORE];
}

static void put_side(struct sheet *sheet, enum side side, size_t name_columns)
{
    const struct compared *compared = &sheet->diff->comparison.sides[side];
    const struct profile_times *times = &compared->profile->times;
    uint64_t ticks = compared->profile->totals.ticks;
    struct text_line line = {0};
    line_add(&line, side == BEFORE ? "before  " : "after   ");
    size_t end = line.columns + name_columns;
    line_add_cut(&line, compared->name, name_columns);
    line_pad(&line, end + 2);
    line_add_extent(&line, compared->profile);
    double seconds = (double)times->duration_ns / NS_PER_S;
    if (compared->requests > 0)
        line_format(&line, ", %" PRId64 " requests", compared->requests);
    if (compared->requests > 0 && seconds > 0)
        line_format(&line, " (%s)", number_text_of((double)compared->requests / seconds, 1, "/s").text);
    double idle = (double)(ticks - sheet->diff->ticks[side]);
    if (idle > 0)
        line_format(&line, ", %s idle left out", number_text_of(100 * idle / (double)ticks, 0, "%").text);
    put(sheet, line.text);
}

static void put_unit(struct sheet *sheet)
{
    const struct diff *diff = sheet->diff;
    const struct compared *sides = diff->comparison.sides;
    struct text_line line = {0};
    line_format(&line, "Figures are %s, ", diff->comparison.with_idle ? "busy and idle time" : "busy time");
    if (diff->unit == DIFF_MS_PER_REQUEST)
        line_format(&line, "in %s per request.", sheet->scale > 1 ? "microseconds" : "ms");
    else
        line_add(&line,
                 diff->unit == DIFF_THREADS ? "in average threads." : "in percent of each file's own.");
    put(sheet, line.text);
    if (diff->unit == DIFF_PERCENT)
        put(sheet, PROFILE_NOTE
            "with no duration, one share grows when another shrinks; give --duration, or --per N,M");
    const struct profile_times *times = &sides[sides[BEFORE].profile->times.duration_ns > 0].profile->times;
    if (diff->unit == DIFF_MS_PER_REQUEST && times->duration_ns <= 0) {
        line = (struct text_line){0};
        line_format(&line,
                    PROFILE_NOTE "a sample in a file with no duration counts as %s; --interval changes that",
                    number_text_of_interval(times->interval_ns).text);
        put(sheet, line.text);
    }
}

static void put_notes(struct sheet *sheet, enum side side)
{
    const struct profile *profile = sheet->diff->comparison.sides[side].profile;
    for (size_t i = 0, end = sheet->lines + MOST_NOTES; i < profile->comment_count && sheet->lines < end;
         i++) {
        if (!starts_with(profile->comments[i].text, PROFILE_NOTE))
            continue;
        struct text_line line = {0};
        line_add(&line, side == BEFORE ? PROFILE_NOTE "before: " : PROFILE_NOTE "after: ");
        line_add(&line, profile->comments[i].text + strlen(PROFILE_NOTE));
        put(sheet, line.text);
    }
}

static void put_head(struct sheet *sheet)
{
    size_t columns = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        size_t own = columns_of(sheet->diff->comparison.sides[side].name);
        columns = own > columns ? own : columns;
    }
    put_side(sheet, BEFORE, columns < NAME_COLUMNS ? columns : NAME_COLUMNS);
    put_side(sheet, AFTER, columns < NAME_COLUMNS ? columns : NAME_COLUMNS);
    put_unit(sheet);
    if (sheet->diff->ignores_states)
        put(sheet,
            PROFILE_NOTE "only one of the files has states and locks, so causes are told apart without them");
    put_notes(sheet, BEFORE);
    put_notes(sheet, AFTER);
}

/* What rounds to nothing has no sign. */
static struct number_text signed_figure(bool grew, double size, int decimals, const char *unit)
{
    struct number_text figure = number_text_of(size, decimals, unit);
    if (size == 0 || *figure.text == '<')
        return number_text_of(0, decimals, unit);
    memmove(figure.text + 1, figure.text, sizeof figure.text - 1);
    *figure.text = grew ? '+' : '-';
    return figure;
}

static struct number_text relative_change(const double values[SIDES])
{
    if (values[BEFORE] == 0 || values[AFTER] == 0)
        return values[AFTER] > 0 ? (struct number_text){"new"} : (struct number_text){"gone"};
    double ratio = values[AFTER] / values[BEFORE];
    double percent = 100 * size_of_change(values) / values[BEFORE];
    if (ratio >= 10)
        return number_text_of(ratio, 0, "x");
    return signed_figure(ratio > 1, ratio < 1 && percent > 99 ? 99 : percent, 0, "%");
}

static struct text_line figures_of(const struct sheet *sheet, const double values[SIDES])
{
    struct text_line line = {0};
    double change = sheet->scale * size_of_change(values);
    line_format(&line, FIGURES, number_text_of(sheet->scale * values[BEFORE], sheet->decimals, "").text,
                number_text_of(sheet->scale * values[AFTER], sheet->decimals, "").text,
                signed_figure(values[AFTER] > values[BEFORE], change, sheet->decimals, "").text,
                relative_change(values).text);
    return line;
}

static void put_titles(struct sheet *sheet, const char *rest)
{
    struct text_line line = {0};
    line_format(&line, FIGURES "%s", "BEFORE", "AFTER", "CHANGE", "", rest);
    put(sheet, "");
    put(sheet, line.text);
}

static void put_pool(struct sheet *sheet, const struct pool_change *pool)
{
    struct text_line line = figures_of(sheet, pool->values);
    line_add_cut(&line, pool->name, NAME_COLUMNS);
    /* Without a duration, a pool is never found saturated, which would read as a change. */
    const struct compared *sides = sheet->diff->comparison.sides;
    bool judged = sides[BEFORE].profile->times.duration_ns > 0 && sides[AFTER].profile->times.duration_ns > 0;
    if (judged && pool->saturated[AFTER])
        line_add(&line, pool->saturated[BEFORE] ? "  (still saturated)" : "  (now saturated)");
    else if (judged && pool->saturated[BEFORE] && pool->values[AFTER] > 0)
        line_add(&line, "  (no longer saturated)");
    put(sheet, line.text);
}

static void put_pools(struct sheet *sheet)
{
    const struct diff *diff = sheet->diff;
    size_t shown = diff->pool_count <= MOST_POOLS ? diff->pool_count : MOST_POOLS - 1;
    struct text_line name = {0};
    line_format(&name, "%zu other pools", diff->pool_count - shown);
    struct pool_change rest = {.name = name.text};
    put_titles(sheet, "POOL");
    for (size_t i = 0; i < shown; i++)
        put_pool(sheet, &diff->pools[i]);
    for (size_t i = shown; i < diff->pool_count; i++) {
        rest.values[BEFORE] += diff->pools[i].values[BEFORE];
        rest.values[AFTER] += diff->pools[i].values[AFTER];
    }
    if (shown < diff->pool_count)
        put_pool(sheet, &rest);
    if (diff->pool_count > 1)
        put_pool(sheet, &(struct pool_change){"all pools", {diff->totals[BEFORE], diff->totals[AFTER]}, {0}});
}

static struct text_line where_of(const struct cause_change *cause)
{
    struct text_line where = {0};
    place_spell(cause->profile, &cause->place, cause->last_line, cause->lock, &where);
    return where;
}

static void put_cause(struct sheet *sheet, const struct cause_change *cause, size_t pool_column)
{
    struct text_line pool =
        sheet->diff->pool_count > 1 ? pool_tag(cause->pool, POOL_COLUMNS) : (struct text_line){0};
    struct text_line line = figures_of(sheet, cause->values);
    line_format(&line, "%-8s  ", thread_state_name(cause->state));
    size_t end = LINE_COLUMNS - pool.columns;
    line_add_cut(&line, where_of(cause).text, end > line.columns ? end - line.columns : 0);
    if (pool.columns > 0)
        line_pad(&line, pool_column < end ? pool_column : end);
    line_add(&line, pool.text);
    put(sheet, line.text);
}

static bool stands_out(const struct diff *diff, const struct cause_change *cause)
{
    return size_of_change(cause->values) >= larger_total(diff) / SMALLEST_CHANGE ||
           cause->values[AFTER] >= larger_total(diff) / SMALLEST_CAUSE;
}

static void put_causes(struct sheet *sheet)
{
    const struct diff *diff = sheet->diff;
    put_titles(sheet, "STATE     WHERE");
    const struct cause_change *rows[MOST_LINES];
    size_t shown = 0;
    size_t widest = 0;
    double rest[SIDES] = {0};
    for (const struct cause_change *cause = diff->causes; cause < diff->causes + diff->cause_count; cause++) {
        if (sheet->lines + shown + 1 < MOST_LINES && stands_out(diff, cause)) {
            size_t columns = where_of(cause).columns;
            widest = columns > widest ? columns : widest;
            rows[shown++] = cause;
        } else {
            rest[BEFORE] += cause->values[BEFORE];
            rest[AFTER] += cause->values[AFTER];
        }
    }
    for (size_t i = 0; i < shown; i++)
        put_cause(sheet, rows[i], WHERE_COLUMN + widest);
    size_t count = diff->cause_count - shown;
    if (count == 0)
        return;
    struct text_line line = figures_of(sheet, rest);
    line_pad(&line, WHERE_COLUMN);
    line_format(&line, "%zu other cause%s", count, count == 1 ? "" : "s");
    put(sheet, line.text);
}

char *diff_text(const struct diff *diff)
{
    char *text = NULL;
    size_t length = 0;
    struct sheet sheet = {.diff = diff, .out = open_memstream(&text, &length)};
    if (!sheet.out)
        return NULL;
    sheet.scale = diff->unit == DIFF_MS_PER_REQUEST && larger_total(diff) < 1 ? 1000 : 1;
    double largest = sheet.scale * larger_total(diff);
    sheet.decimals = largest >= 10000 ? 0 : largest >= 100 ? 1 : largest >= 1 ? 2 : 3;
    put_head(&sheet);
    if (diff->cause_count > 0) {
        put_pools(&sheet);
        put_causes(&sheet);
    } else {
        put(&sheet, "\nNeither file has any such time.");
    }
    if (fclose(sheet.out) == 0 && !sheet.failed)
        return text;
    free(text);
    return NULL;
}
