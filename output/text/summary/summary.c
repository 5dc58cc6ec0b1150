#include "output/text/summary/summary.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/site/package_name.h"
#include "base/text.h"
#include "output/text/number_text.h"
#include "output/text/request/latency_text.h"
#include "output/text/request/slowest_text.h"
#include "output/text/summary/summary_causes.h"
#include "output/text/summary/summary_hangs.h"
#include "output/text/summary/summary_pauses.h"
#include "output/text/summary/summary_pools.h"
#include "output/text/summary/summary_root_causes.h"
#include "output/text/summary/summary_spikes.h"
#include "output/text/summary/summary_triggers.h"
#include "profile/debug_data.h"

enum {
    NOTE_LINES = 4,
    MAX_PAGE_BYTES =
        96 << 10, /* the page's text is kept in the JVM's memory; see PROFILE_WRITE_BUFFER_BYTES */
};

/* A percentage that is 100% only if nothing at all is missing. */
static struct number_text strict_percent_text(uint64_t part, uint64_t whole, int decimals)
{
    if (part == whole)
        return number_text_of(100, 0, "%");
    double percent = 100 * (double)part / (double)whole;
    double limit = decimals ? 99.9 : 99;
    return number_text_of(percent < limit ? percent : limit, decimals, "%");
}

static void put_heading(struct text_out *out, const struct profile *profile, const struct pool_usages *usages)
{
    const struct profile_totals *totals = &profile->totals;
    uint64_t busy_ticks = usages->busy_ticks + usages->unfocused_busy_ticks;
    struct text_line line = {0};
    line_add_duration(&line, profile);
    if (profile->threads.total > 0)
        line_format(&line, ", %zu of %zu threads matched", profile->threads.matching, profile->threads.total);
    if (totals->ticks > 0) {
        uint64_t ticks_with_stack = totals->ticks - totals->unknown_ticks - totals->overflow_ticks;
        line_format(&line, ", %s of the time has a stack, %s idle left out",
                    strict_percent_text(ticks_with_stack, totals->ticks, 1).text,
                    strict_percent_text(totals->ticks - busy_ticks, totals->ticks, 0).text);
    }
    if (usages->unfocused_busy_ticks > 0)
        line_format(&line, ", %s of the busy time in focus",
                    percent_text(usages->busy_ticks, busy_ticks, 0).text);
    text_out_put(out, line.text);
}

struct text_line summary_debug_data_note(const struct profile *profile, uint64_t busy_ticks)
{
    struct text_line note = {0};
    uint64_t ticks = ticks_without_debug_data(profile);
    if (ticks > 0 && ticks >= busy_ticks / 100)
        line_format(&note,
                    "%s of busy time ends in " NO_DEBUG_DATA_FRAME ", and may belong to methods inlined into "
                    "the one shown; to see those, launch with " DEBUG_DATA_FLAGS,
                    strict_percent_text(ticks, busy_ticks, 0).text);
    return note;
}

static void put_debug_data_note(struct text_out *out, const struct profile *profile, uint64_t busy_ticks)
{
    struct text_line note = summary_debug_data_note(profile, busy_ticks);
    if (note.bytes > 0)
        text_out_put_note(out, "%s", note.text);
}

struct text_line summary_application_note(const struct findings *findings)
{
    const struct application_finding *application = &findings->application;
    struct text_line note = {0};
    if (application->pattern) {
        line_format(&note, "the application is what --app '%s' matches", application->pattern);
        if (!application->pattern_matches)
            line_add(&note, ", but no method does; names are like com.acme.Orders.load");
    } else if (application->host_ticks > findings->usages.busy_ticks / 10) {
        line_format(
            &note, "the application is taken to be %.*s (%s) and any code outside known libraries; see --app",
            (int)product_length(application->host), application->host,
            application->host_has_main ? "it has main" : "threads start in it");
    }
    return note;
}

/* How much of the summary a screen gets. */
enum extent { EXTENT_WHOLE, EXTENT_NO_SLOWEST, EXTENT_POOLS_AND_CAUSES, EXTENTS };

static void put_summary(struct text_out *out, const struct profile *profile, const struct findings *findings,
                        enum extent extent)
{
    uint64_t busy_ticks = findings->usages.busy_ticks;
    summary_put_triggers(out, profile);
    summary_put_deadlocks(out, profile, &findings->hangs);
    put_heading(out, profile, &findings->usages);
    if (extent != EXTENT_POOLS_AND_CAUSES)
        put_debug_data_note(out, profile, busy_ticks);
    struct text_line application_note = summary_application_note(findings);
    if (application_note.bytes > 0 && extent != EXTENT_POOLS_AND_CAUSES)
        text_out_put_note(out, "%s", application_note.text);
    text_out_put_notes(out, profile, "", NOTE_LINES);
    text_out_put(out, "");
    if (findings->usages.count == 0) {
        text_out_put(out, "No time was recorded.");
        summary_put_pauses(out, profile);
        return;
    }
    summary_put_pools(out, profile, &findings->usages);
    summary_put_pauses(out, profile);
    text_out_put(out, "");
    summary_put_stuck(out, profile, &findings->hangs);
    if (extent != EXTENT_POOLS_AND_CAUSES)
        summary_put_latencies(out, profile, &findings->requests);
    summary_put_spikes(out, profile, &findings->spikes);
    summary_put_root_causes(out, profile, &findings->root_causes, busy_ticks);
    if (profile->totals.ticks == 0)
        text_out_put(out, "No time was recorded.");
    else if (findings->causes.count == 0 && findings->usages.unfocused_busy_ticks > 0)
        text_out_put(out, "No busy time is in focus.");
    else if (findings->causes.count == 0)
        text_out_put(out, "All recorded time was idle: threads waited for work.");
    else
        summary_put_causes(out, profile, &findings->causes, &findings->requests.waits, busy_ticks);
    if (extent == EXTENT_WHOLE)
        summary_put_slowest(out, profile, &findings->requests);
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; text && (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

/* Lines are counted before they are wrapped, so this tries shorter and shorter texts until one fits. */
static void put_fitted_summary(struct text_out *out, const struct profile *profile,
                               const struct findings *findings)
{
    /* Below these, a section is left out rather than more rows of the tables. */
    static const size_t least_lines[EXTENTS] = {SCREEN_LINES, SCREEN_LINES * 2 / 3, 1};
    const struct text_out empty = *out;
    for (enum extent extent = 0; extent < EXTENTS; extent++) {
        for (size_t lines = empty.terminal.rows; lines >= least_lines[extent]; lines--) {
            free(out->text);
            *out = empty;
            out->screen_lines = lines;
            put_summary(out, profile, findings, extent);
            if (count_lines(out->text) <= empty.terminal.rows)
                return;
        }
    }
}

static bool find_and_put(struct text_out *out, const struct profile *profile)
{
    struct findings findings;
    bool found = findings_find(&findings, profile, max_u64(SCREEN_LINES, out->terminal.rows));
    if (found && out->terminal.rows > 0 && out->top == 0)
        put_fitted_summary(out, profile, &findings);
    else if (found)
        put_summary(out, profile, &findings, EXTENT_WHOLE);
    findings_clear(&findings);
    if (found)
        return !out->failed;
    out->failed = true;
    return no_memory();
}

char *summary_text_for(const struct profile *profile, struct terminal terminal)
{
    struct text_out out = {.terminal = terminal, .top = profile->top};
    find_and_put(&out, profile);
    return text_out_close(&out);
}

char *summary_text(const struct profile *profile)
{
    struct text_out out = {.top = profile->top, .max_bytes = MAX_PAGE_BYTES};
    find_and_put(&out, profile);
    return text_out_close(&out);
}

bool summary_write(const struct profile *profile, gzFile out)
{
    return find_and_put(&(struct text_out){.top = profile->top, .file = out}, profile);
}
