#include "output/text/symptom_text.h"

#include <inttypes.h>

#include "output/text/call_site_text.h"
#include "output/text/cause_parts_text.h"
#include "output/text/request/length_text.h"

/* In UTC, as the summary's other times are. */
static void add_start(struct text_line *line, const struct profile *window, const struct symptom *symptom)
{
    time_t seconds = (window->times.start_unix_ns + window->times.duration_ns - symptom->age_ns) / NS_PER_S;
    struct tm utc;
    char text[32];
    if (gmtime_r(&seconds, &utc) && strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &utc) > 0)
        line_format(line, " since %s UTC", text);
    bool is_older_hang = symptom->hang && symptom->hang->may_be_older;
    if (is_older_hang || (symptom->request && symptom->request->flags & REQUEST_MAY_BE_OLDER))
        line_add(line, " or earlier");
}

static void add_cause(struct text_line *line, const struct profile *window, const struct symptom *symptom)
{
    const struct cause *cause = symptom->cause;
    if (!cause)
        return;
    line_format(line, "; %s%s in ", symptom->is_spread ? "the largest cause is " : "",
                thread_state_name(cause->state));
    const struct call_site *site = cause->hottest_ticks > cause->ticks / 2 ? &cause->hottest : &cause->site;
    line_add(line, call_site_text(window, site, 0, cause->lock).text);
    const struct label_part *peer = &cause->parts.peers.largest[0];
    if (peer->name && peer->ticks > cause->ticks / 2)
        line_add_peer(line, site, peer->name);
    if (symptom->blocker)
        line_format(line, ", %s %s", cause->owners[0].kind == HOP_LOCK ? "held by" : "waiting for",
                    symptom->blocker);
}

static void add_hang(struct text_line *line, const struct profile *window, const struct symptom *symptom)
{
    const struct hang_row *row = symptom->row;
    uint32_t threads = symptom->hang->threads;
    line_format(line, "%" PRIu32 " thread%s; %s waits in ", threads, threads == 1 ? "" : "s", row->thread);
    line_add(line,
             call_site_text(window, &symptom->site, 0, row->wait == HANG_WAIT_LOCK ? row->lock : NULL).text);
    if (row->peer)
        line_add_peer(line, &symptom->site, row->peer);
}

static void add_request(struct text_line *line, const struct profile *window, const struct symptom *symptom)
{
    const struct request *request = symptom->request;
    const struct profile_labels *labels = &symptom->step->labels;
    const char *endpoint = request->texts[REQUEST_ENDPOINT];
    line_format(line, "%s in %s %s %s%s", endpoint ? endpoint : "a request", symptom->pool,
                request->flags & REQUEST_IS_OPEN ? "has taken" : "took",
                time_text(window, request->ticks).text, request->flags & REQUEST_IS_OPEN ? " so far" : "");
    if (symptom->size >= 1.5)
        line_format(line, ", as the slowest of %s", number_text_of(symptom->size, 0, "").text);
    line_format(line, "; its longest step is %s in ", thread_state_name(labels->state));
    line_add(line, call_site_text(window, &symptom->site, 0, labels->lock.type).text);
    if (labels->peer)
        line_add_peer(line, &symptom->site, labels->peer);
    if (symptom->blocker)
        line_format(line, ", waiting for %s", symptom->blocker);
    if (request->texts[REQUEST_TRACE_ID])
        line_format(line, "; trace %s", request->texts[REQUEST_TRACE_ID]);
}

struct text_line symptom_text(const struct profile *window, const struct symptom *symptom)
{
    struct text_line line = {0};
    line_add(&line, trigger_name(symptom->kind));
    add_start(&line, window, symptom);
    line_add(&line, ": ");
    struct number_text size = number_text_of(symptom->size, 1, "");
    if (symptom->hang) {
        add_hang(&line, window, symptom);
    } else if (symptom->request) {
        add_request(&line, window, symptom);
    } else if (!symptom->pool) {
        line_format(&line, "the JVM was paused for %s s or more", size.text);
    } else if (symptom->kind == TRIGGER_SPIKE) {
        line_format(&line, "%s %sthreads of %s, usually %s", size.text, symptom->is_spread ? "busy " : "",
                    symptom->pool, number_text_of(symptom->usual_threads, 1, "").text);
    } else {
        line_format(&line, "%s busy threads of %s", size.text, symptom->pool);
        if (symptom->queue_length >= 0.5)
            line_format(&line, ", %s queued", number_text_of(symptom->queue_length, 0, "").text);
    }
    add_cause(&line, window, symptom);
    return line;
}
