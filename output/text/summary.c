#include "output/text/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "output/stream.h"
#include "output/text/text_out.h"
#include "profile/debug_data.h"

#define POOL_ROW "  %7s  %7s"

enum { POOL_LINES = 7, NOTE_LINES = 4 };

/* 100% only if nothing is missing. */
static struct number_text part_of(uint64_t part, uint64_t whole, int decimals)
{
    double percent = 100 * (double)part / (double)whole;
    double most = decimals ? 99.9 : 99;
    return part == whole ? number_text_of(100, 0, "%")
                         : number_text_of(percent < most ? percent : most, decimals, "%");
}

static void put_debug_data_note(struct screen *screen, uint64_t busy_ticks)
{
    uint64_t ticks = ticks_without_debug_data(screen->profile);
    if (ticks == 0 || ticks < busy_ticks / 100)
        return;
    struct text_line line = {0};
    line_format(&line,
                PROFILE_NOTE "%s of busy time ends in " NO_DEBUG_DATA_FRAME
                             ", and may belong to methods inlined into the one shown;",
                part_of(ticks, busy_ticks, 0).text);
    screen_put(screen, line.text);
    screen_put(screen, "      to see those, launch with " DEBUG_DATA_FLAGS);
}

static void put_head(struct screen *screen, uint64_t busy_ticks)
{
    const struct profile *profile = screen->profile;
    const struct profile_totals *totals = &profile->totals;
    struct text_line line = {0};
    line_add_extent(&line, profile);
    if (profile->threads.total > 0)
        line_format(&line, ", %zu of %zu threads matched", profile->threads.matching, profile->threads.total);
    if (totals->ticks > 0)
        line_format(
            &line, ", %s of the time has a stack, %s idle left out",
            part_of(totals->ticks - totals->unknown_ticks - totals->overflow_ticks, totals->ticks, 1).text,
            part_of(totals->ticks - busy_ticks, totals->ticks, 0).text);
    screen_put(screen, line.text);
}

/* Breaks it at a space if it needs a second line. */
static void put_note(struct screen *screen, const char *note)
{
    struct text_line line = {0};
    const char *space = strlen(note) > LINE_COLUMNS ? memrchr(note, ' ', LINE_COLUMNS) : NULL;
    if (space && space > note + strlen(PROFILE_NOTE)) {
        line_add_bytes(&line, note, (size_t)(space - note), LINE_COLUMNS);
        screen_put(screen, line.text);
        line = (struct text_line){0};
        line_pad(&line, strlen(PROFILE_NOTE));
        note = space + 1;
    }
    line_add(&line, note);
    screen_put(screen, line.text);
}

static void put_notes(struct screen *screen)
{
    const struct profile *profile = screen->profile;
    size_t end = screen->lines + NOTE_LINES;
    size_t rest = 0;
    for (size_t i = 0; i < profile->comment_count; i++) {
        if (!starts_with(profile->comments[i].text, PROFILE_NOTE))
            continue;
        if (screen->lines < end)
            put_note(screen, profile->comments[i].text);
        else
            rest++;
    }
    struct text_line line = {0};
    line_format(&line, PROFILE_NOTE "%zu more in the comments of a pprof file", rest);
    if (rest > 0)
        screen_put(screen, line.text);
}

/* A whole number, unless threads came and went. */
static struct number_text size_of(const struct screen *screen, uint64_t ticks)
{
    struct number_text size = threads_of(screen, ticks);
    char *point = strchr(size.text, '.');
    if (point && strcmp(point, ".0") == 0)
        *point = '\0';
    return size;
}

static void put_pool(struct screen *screen, const struct pool_usage *load, size_t name_columns)
{
    struct text_line line = {0};
    line_add_cut(&line, load->name, name_columns);
    line_pad(&line, name_columns);
    line_format(&line, POOL_ROW "  %4s", size_of(screen, load->ticks).text,
                threads_of(screen, load->busy_ticks).text, percent_of(load->busy_ticks, load->ticks, 0).text);
    size_t bare = line.columns;
    if (load->saturated)
        line_add(&line, "  saturated");
    if (load->away_ticks > load->ticks / 100)
        line_format(&line, "%s%s renamed out of the filter", line.columns > bare ? ", " : "  ",
                    threads_of(screen, load->away_ticks).text);
    if (load->gone_ticks > load->ticks / 100)
        line_format(&line, "%s%s more left the filter", line.columns > bare ? ", " : "  ",
                    threads_of(screen, load->gone_ticks).text);
    if (load->unjudged_ticks > load->ticks / 10)
        line_format(&line, "%s%s may be idle (stack cut or missing)", line.columns > bare ? ", " : "  ",
                    threads_of(screen, load->unjudged_ticks).text);
    /* Where threads hardly run, it would be only that of their wake-ups. */
    if (load->queued_part >= 0 && (load->starved || load->running_ticks > load->ticks / 50 ||
                                   average_threads(screen->profile, load->running_ticks) >= 0.1))
        line_format(&line, "%s%s%s of running waited for a CPU", line.columns > bare ? ", " : "  ",
                    load->starved ? "starved: " : "", number_text_of(100 * load->queued_part, 0, "%").text);
    screen_put(screen, line.text);
}

static void put_pools(struct screen *screen, const struct pool_usages *loads)
{
    size_t shown = loads->count <= POOL_LINES ? loads->count : POOL_LINES - 1;
    size_t columns = 20;
    for (size_t i = 0; i < shown; i++)
        if (columns_of(loads->pools[i].name) > columns)
            columns = columns_of(loads->pools[i].name);
    if (columns > POOL_COLUMNS)
        columns = POOL_COLUMNS;
    struct text_line line = {0};
    line_format(&line, "%-*s" POOL_ROW, (int)columns, "POOL", "THREADS", "BUSY");
    screen_put(screen, line.text);
    for (size_t i = 0; i < shown; i++)
        put_pool(screen, &loads->pools[i], columns);

    struct text_line name = {0};
    line_format(&name, "%zu other pools", loads->count - shown);
    struct pool_usage rest = {.name = name.text, .queued_part = -1};
    for (size_t i = shown; i < loads->count; i++) {
        rest.ticks += loads->pools[i].ticks;
        rest.away_ticks += loads->pools[i].away_ticks;
        rest.busy_ticks += loads->pools[i].busy_ticks;
    }
    if (rest.ticks > 0)
        put_pool(screen, &rest, columns);
}

static bool put_summary(struct screen *screen, const struct pool_usages *loads, const struct causes *causes,
                        const struct spikes *spikes)
{
    put_head(screen, loads->busy_ticks);
    put_debug_data_note(screen, loads->busy_ticks);
    put_notes(screen);
    screen_put(screen, "");
    if (loads->count == 0) {
        screen_put(screen, "No time was recorded.");
        return !screen->failed;
    }
    put_pools(screen, loads);
    screen_put(screen, "");
    summary_put_spikes(screen, spikes);
    if (causes->count == 0)
        screen_put(screen, "All recorded time was idle: threads waited for work.");
    else
        summary_put_causes(screen, causes, loads->busy_ticks);
    return !screen->failed;
}

bool summary_print(const struct profile *profile, FILE *out)
{
    struct call_sites *places = places_new(profile);
    struct pool_usages loads = {0};
    struct causes causes = {0};
    struct spikes spikes;
    bool found = places && loads_find(&loads, profile, places) &&
                 causes_find_largest(&causes, profile, places, SCREEN_LINES) &&
                 spikes_find(&spikes, profile, places);
    bool ok = found ? put_summary(&(struct screen){.profile = profile, .out = out}, &loads, &causes, &spikes)
                    : no_memory();
    causes_clear(&causes);
    loads_clear(&loads);
    places_free(places);
    return ok;
}

char *summary_text(const struct profile *profile)
{
    char *text = NULL;
    size_t length = 0;
    FILE *lines = open_memstream(&text, &length);
    if (!lines)
        return NULL;
    bool printed = summary_print(profile, lines);
    if (fclose(lines) == 0 && printed)
        return text;
    free(text);
    return NULL;
}

bool summary_write(const struct profile *profile, gzFile out)
{
    char *text = summary_text(profile);
    bool ok = text ? put_bytes(out, text, strlen(text)) : no_memory();
    free(text);
    return ok;
}
