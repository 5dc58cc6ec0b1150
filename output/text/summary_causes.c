/* The summary's table of causes. */
#include <string.h>

#include "base/special_frames.h"
#include "output/text/text_out.h"

#define ROW "%6s  %7s  %-8s  "

enum {
    WHERE_COLUMN = 27,
    SMALLEST_ROW = 1000, /* one part in so many of busy time */
    SMALLEST_OWNER = 20, /* and of its row */
};

/* The hottest place of a running method is named as if it were the only one, or beside it, or not at all. */
static struct text_line spell_where(const struct profile *profile, const struct cause *cause)
{
    struct text_line where = {0};
    if (cause->state == STATE_BLOCKED) {
        struct call_site first = cause->place;
        first.line = cause->first_line;
        place_spell(profile, &first, cause->last_line, cause->lock, &where);
        return where;
    }
    const struct call_site *hottest = &cause->hottest;
    double part = (double)cause->hottest_ticks / (double)cause->ticks;
    place_spell(profile, part >= 0.95 ? hottest : &cause->place, 0, cause->lock, &where);
    if (part < 0.95 && part >= 0.3 && (int32_t)hottest->line > 0) {
        line_format(&where, " (%s at line %u", percent_of(cause->hottest_ticks, cause->ticks, 0).text,
                    hottest->line);
        place_spell_call(profile, hottest, &where);
        line_add(&where, ")");
    }
    if (cause->ticks_without_debug_data > cause->ticks / 20)
        line_format(&where, " (%s " NO_DEBUG_DATA_FRAME ")",
                    percent_of(cause->ticks_without_debug_data, cause->ticks, 0).text);
    return where;
}

static size_t owners_shown(const struct cause *cause)
{
    size_t count = cause->owners[0].ticks > 0;
    while (count < OWNERS_KEPT && cause->owners[count].ticks > cause->ticks / SMALLEST_OWNER)
        count++;
    return count;
}

static void put_owner(struct screen *screen, const struct cause *cause, const struct owner *owner)
{
    struct text_line line = {0};
    bool has_stack = owner->place.function != NO_ID;
    line_pad(&line, WHERE_COLUMN);
    if (cause->ticks - owner->ticks > cause->ticks / SMALLEST_OWNER)
        line_format(&line, "%s ", percent_of(owner->ticks, cause->ticks, 0).text);
    line_add(&line, "held by ");
    line_add_cut(&line, owner->thread ? owner->thread : owner->pool, POOL_COLUMNS);
    if (owner->ticks - owner->lead_ticks > owner->ticks / 10)
        line_add(&line, " and others");
    if (owner->outside)
        line_add(&line, " (outside the filter)");
    if (has_stack) {
        line_add(&line, owner->state == STATE_RUNNING ? " running in " : " in ");
        struct text_line where = {0};
        place_spell(screen->profile, &owner->place, 0, NULL, &where);
        line_add(&line, where.text);
    } else if (owner->state != STATE_UNKNOWN) {
        line_add(&line, owner->state == STATE_RUNNING ? ", running Java code" : ", stack not known");
    }
    screen_put(screen, line.text);
}

/* pool_column is 0 to leave the pool out. */
static void put_cause(struct screen *screen, const struct cause *cause, uint64_t busy_ticks,
                      size_t pool_column)
{
    struct text_line pool = pool_column ? pool_tag(cause->pool, POOL_COLUMNS) : (struct text_line){0};
    struct text_line line = {0};
    line_format(&line, ROW, percent_of(cause->ticks, busy_ticks, 1).text,
                threads_of(screen, cause->ticks).text, thread_state_name(cause->state));
    line_add_cut(&line, spell_where(screen->profile, cause).text, LINE_COLUMNS - line.columns - pool.columns);
    line_pad(&line, pool_column < LINE_COLUMNS - pool.columns ? pool_column : LINE_COLUMNS - pool.columns);
    line_add(&line, pool.text);
    screen_put(screen, line.text);
    for (size_t i = 0; i < owners_shown(cause); i++)
        put_owner(screen, cause, &cause->owners[i]);
}

void summary_put_spike_cause(struct screen *screen, const struct cause *cause, const char *share)
{
    struct text_line line = {0};
    line_format(&line, ROW, "", share, thread_state_name(cause->state));
    line_add(&line, spell_where(screen->profile, cause).text);
    screen_put(screen, line.text);
    if (owners_shown(cause) > 0)
        put_owner(screen, cause, &cause->owners[0]);
}

static size_t causes_shown(const struct causes *causes, uint64_t busy_ticks, size_t lines)
{
    size_t count = 0;
    for (; count < causes->count; count++) {
        const struct cause *cause = &causes->rows[count];
        bool is_last = count + 1 == causes->all_count;
        lines += 1 + owners_shown(cause);
        if (lines + !is_last > SCREEN_LINES || (count > 0 && cause->ticks < busy_ticks / SMALLEST_ROW))
            break;
    }
    return count;
}

/* One long row does not push the pools of the others away. */
static size_t column_of_pools(const struct profile *profile, const struct causes *causes, size_t shown)
{
    size_t widest = 0;
    for (size_t i = 0; i < shown; i++) {
        size_t columns = spell_where(profile, &causes->rows[i]).columns;
        if (columns > widest && WHERE_COLUMN + columns <= LINE_COLUMNS - POOL_COLUMNS)
            widest = columns;
    }
    return WHERE_COLUMN + widest;
}

void summary_put_causes(struct screen *screen, const struct causes *causes, uint64_t busy_ticks)
{
    struct text_line line = {0};
    line_format(&line, ROW "WHERE", "SHARE", "THREADS", "STATE");
    screen_put(screen, line.text);
    size_t shown = causes_shown(causes, busy_ticks, screen->lines);
    size_t pool_column = causes->of_several_pools ? column_of_pools(screen->profile, causes, shown) : 0;
    uint64_t rest_ticks = busy_ticks;
    for (size_t i = 0; i < shown; i++) {
        put_cause(screen, &causes->rows[i], busy_ticks, pool_column);
        rest_ticks -= causes->rows[i].ticks;
    }
    size_t rest = causes->all_count - shown;
    if (rest == 0)
        return;
    line = (struct text_line){0};
    line_format(&line, ROW "%zu other cause%s", percent_of(rest_ticks, busy_ticks, 1).text,
                threads_of(screen, rest_ticks).text, "", rest, rest == 1 ? "" : "s");
    screen_put(screen, line.text);
}
