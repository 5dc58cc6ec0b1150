#include "output/text/request/slowest_text.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause/top_list.h"
#include "output/text/call_site_text.h"
#include "output/text/cause_details.h"
#include "output/text/cause_parts_text.h"
#include "output/text/cause_where.h"
#include "output/text/request/length_text.h"
#include "profile/request/context.h"
#include "profile/request/kinds.h"

enum {
    USUAL_REQUESTS = 3,
    MIN_SLOW_TICKS = 10, /* without a top, a request is listed from this length, or if it is in a tail */
    FIRST_REQUEST_LINES = 4,
    MAX_LINES = 12,
    MIN_LINE_DIVISOR = 20, /* a place gets a line from 1/20 of the request */
};

/* One stretch, or the sum of the short stretches at one cause. */
struct place_line {
    struct stretch stretch; /* the first, with the ticks of all */
    size_t stretches;
};

struct text_line stretch_where_text(const struct request_detail *detail, const struct stretch *stretch)
{
    const struct profile *profile = detail->analyser->profile;
    const struct profile_labels *labels = &stretch->sample.labels;
    struct text_line line = {0};
    if (stretch->kind != STRETCH_AT_PLACE) {
        line_add(&line,
                 stretch->kind == STRETCH_BETWEEN ? "[on no sampled thread]" : "[before the recording]");
        return line;
    }
    if (labels->state == STATE_RUNNING && stretch->cause < detail->causes.count)
        return cause_where_text(profile, &detail->causes.rows[stretch->cause]);
    struct call_site site = call_site_of(detail->analyser->sites, stretch->sample.stack);
    line = call_site_text(profile, &site, 0, labels->lock.type);
    if (labels->peer)
        line_add_peer(&line, &site, labels->peer);
    return line;
}

static int compare_starts(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;
    if (a->first_tick != b->first_tick)
        return a->first_tick < b->first_tick ? -1 : 1;
    return (a->ticks < b->ticks) - (a->ticks > b->ticks);
}

static void offer_line(struct place_line *lines, size_t max_lines, struct place_line line)
{
    top_list_insert(lines, max_lines, &line, sizeof line, offsetof(struct place_line, stretch.ticks));
}

/* Fills lines with the largest places, in the order of time. Returns their number. */
static size_t choose_lines(const struct request_detail *detail, struct place_line *lines, size_t max_lines)
{
    uint64_t min_ticks = max_u64(detail->joined->ticks / MIN_LINE_DIVISOR, 1);
    struct place_line sums[DETAIL_CAUSES] = {0};
    struct stretch stretch;
    for (struct stretch_cursor cursor = {0}; request_next_stretch(detail, &cursor, &stretch);) {
        bool has_cause = stretch.cause < detail->causes.count;
        if (stretch.sample.labels.out_of_focus || stretch.sample.labels.idle)
            continue;
        if (!has_cause || stretch.ticks >= 2 * min_ticks) {
            if (stretch.ticks >= min_ticks)
                offer_line(lines, max_lines, (struct place_line){stretch, 1});
        } else if (sums[stretch.cause].stretches++ == 0) {
            sums[stretch.cause].stretch = stretch;
        } else {
            sums[stretch.cause].stretch.ticks += stretch.ticks;
        }
    }
    for (size_t i = 0; i < DETAIL_CAUSES; i++)
        if (sums[i].stretch.ticks >= min_ticks)
            offer_line(lines, max_lines, sums[i]);
    size_t count = 0;
    while (count < max_lines && lines[count].stretches > 0)
        count++;
    qsort(lines, count, sizeof *lines, compare_starts);
    return count;
}

static void put_place(struct text_out *out, const struct request_detail *detail,
                      const struct place_line *place)
{
    const struct profile *profile = detail->analyser->profile;
    const struct stretch *stretch = &place->stretch;
    struct text_line offset = {0};
    line_format(&offset, "+%s",
                time_text(profile, (double)(stretch->first_tick - detail->joined->first_tick)).text);
    struct text_line line = {0};
    line_format(&line, "%7s %7s  %-8s  ", offset.text, time_text(profile, (double)stretch->ticks).text,
                stretch->kind == STRETCH_AT_PLACE ? thread_state_name(stretch->sample.labels.state) : "");
    line_begin_last_column(&line);
    if (place->stretches > 1) {
        line_add_styled(&line, STYLE_STRONG,
                        cause_where_text(profile, &detail->causes.rows[stretch->cause]).text);
        line_format(&line, ", in %zu stretches", place->stretches);
    } else {
        line_add_styled(&line, STYLE_STRONG, stretch_where_text(detail, stretch).text);
    }
    if (detail->joined->part_count > 1 && stretch->thread && place->stretches == 1)
        line_add_styled(&line, STYLE_POOL, pool_tag(stretch->thread).text);
    text_out_put_line(out, &line);
}

static void put_places(struct text_out *out, const struct request_detail *detail, size_t max_lines)
{
    struct place_line lines[MAX_LINES] = {0};
    size_t count = choose_lines(detail, lines, max_lines);
    bool is_explained[DETAIL_CAUSES] = {0};
    for (size_t i = 0; i < count; i++) {
        put_place(out, detail, &lines[i]);
        size_t index = lines[i].stretch.cause;
        if (index == detail->causes.count || is_explained[index] || max_lines == 1)
            continue;
        is_explained[index] = true;
        const struct cause *cause = &detail->causes.rows[index];
        struct cause_details details = {.hops = details_of_spike(cause).hops};
        put_cause_details(out, detail->analyser->profile, cause, &details);
    }
}

static void add_start(struct text_line *line, const struct profile *profile, int64_t first_tick)
{
    if (first_tick < 0) {
        line_format(line, "from %s before the start", time_text(profile, (double)-first_tick).text);
        return;
    }
    line_format(line, "at %s", number_text_of(ticks_in_ms(profile, (double)first_tick) / 1000, 1, " s").text);
    line_add_clock_time(line, profile, (uint64_t)first_tick);
}

static void put_request_heading(struct text_out *out, const struct request_detail *detail)
{
    const struct profile *profile = detail->analyser->profile;
    const char *const *texts = detail->lead.texts;
    struct text_line line = {0};
    line_add_styled(&line, STYLE_ALERT, length_text(profile, detail->length).text);
    line_add(&line, " ");
    add_start(&line, profile, detail->joined->first_tick);
    line_format(&line, "%s: ", detail->joined->is_open ? ", not ended" : "");
    if (texts[REQUEST_ENDPOINT])
        line_format(&line, "%s on ", texts[REQUEST_ENDPOINT]);
    line_add_styled(&line, STYLE_POOL,
                    texts[REQUEST_THREAD] ? texts[REQUEST_THREAD] : request_pool(profile, &detail->lead));
    if (detail->joined->part_count > 1)
        line_format(&line, ", in %u parts", detail->joined->part_count);
    if (texts[REQUEST_TRACE_ID])
        line_format(&line, ", trace %s", texts[REQUEST_TRACE_ID]);
    const char *context = texts[REQUEST_CONTEXT];
    for (struct context_entry entry; context_next(&context, &entry);)
        line_format(&line, ", %.*s=%.*s", (int)entry.key_length, entry.key, (int)entry.value_length,
                    entry.value);
    if (detail->is_coarse)
        line_add(&line, " (too many steps to keep their order)");
    text_out_put_line(out, &line);
}

static size_t requests_shown(const struct text_out *out, const struct profile *profile,
                             const struct request_findings *findings)
{
    const struct joined_requests *slowest = &findings->slowest;
    if (out->top > 0)
        return min_u64(slowest->count, out->top);
    double min_ticks = profile_is_of_requests(profile) ? 0 : MIN_SLOW_TICKS;
    const struct latency *tail = findings->tails.count > 0 ? findings->tails.rows[0].latency : NULL;
    if (tail && !tail->is_background && tail->split.ticks < min_ticks)
        min_ticks = tail->split.ticks + 0.5;
    size_t count = 0;
    while (count < min_u64(slowest->count, USUAL_REQUESTS) && !slowest->rows[count].is_background &&
           slowest->rows[count].ticks >= min_ticks)
        count++;
    return count;
}

static void put_heading(struct text_out *out, const struct request_findings *findings)
{
    struct text_line line = {0};
    line_format(&line, "SLOWEST REQUESTS  (%zu kept, ", findings->slowest.part_count);
    if (findings->dropped > 0)
        line_format(&line, "%s others dropped)", number_text_of(findings->dropped, 0, "").text);
    else
        line_add(&line, "none dropped)");
    text_out_put(out, "");
    text_out_put_styled(out, STYLE_QUIET, line.text);
}

void summary_put_slowest(struct text_out *out, const struct profile *profile,
                         const struct request_findings *findings)
{
    size_t shown = requests_shown(out, profile, findings);
    if (shown > 0)
        put_heading(out, findings);
    for (size_t i = 0; i < shown && !out->failed; i++) {
        const struct joined_request *joined = &findings->slowest.rows[i];
        if (joined->is_background && (i == 0 || !joined[-1].is_background))
            text_out_put_styled(out, STYLE_QUIET, "of periodic, rare and endless tasks:");
        struct request_detail detail;
        if (request_detail_find(&detail, joined, findings->analyser)) {
            size_t usual_lines = i == 0 ? FIRST_REQUEST_LINES : 1;
            put_request_heading(out, &detail);
            put_places(out, &detail, out->top > 0 ? MAX_LINES : usual_lines);
        } else {
            out->failed = !no_memory();
        }
        request_detail_clear(&detail);
    }
}
