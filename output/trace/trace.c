/* All slices are complete events ("X"). Viewers nest those by time, and of two that begin and end together
 * they take the first in the file as the outer one. */
#include "output/trace/trace.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause/cause_key.h"
#include "output/json/document.h"
#include "output/text/call_site_text.h"
#include "output/text/cause_parts_text.h"
#include "output/trace/lanes.h"
#include "profile/request/context_text.h"
#include "profile/request/steps.h"
#include "profile/wait/chain.h"

/* A server's stacks have a hundred frames, so slices for all of them would make a file that viewers cannot
 * open. These take about 25 MB. The longest requests get them. */
enum { MAX_FRAME_SLICES = 250000, LENGTH_BITS = 32 };

/* A step, cut to the time after the profile's start. */
struct span {
    int64_t first_tick, end_tick;
    uint32_t index; /* in request.steps */
    uint32_t stack;
    /* The frames that it shares with the span before it; 0 unless both are in one step's slice. */
    uint32_t shared_depth;
    bool continues_slice;
};

struct trace_writer {
    const struct profile *profile;
    struct call_sites *sites;
    struct json json;
    const struct laned_request *lane;
    uint32_t *path; /* of one stack, by depth */
    uint32_t min_ticks_for_frames;
    uint64_t frame_slices;
    struct span spans[MAX_REQUEST_STEPS];
    size_t span_count;
};

static uint32_t depth_of(const struct profile *profile, uint32_t stack)
{
    return node_at(profile, stack)->depth;
}

static uint32_t shared_depth(const struct profile *profile, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (a > b) /* a parent's id is lower than its child's */
            a = node_at(profile, a)->parent;
        else
            b = node_at(profile, b)->parent;
    }
    return depth_of(profile, a);
}

static bool is_same_slice(const struct trace_writer *writer, const struct request *request,
                          const struct span *before, const struct timed_step *step, uint32_t index)
{
    enum thread_state state = step->sample.labels.state;
    struct call_site a = cause_site(state, call_site_of(writer->sites, before->stack));
    struct call_site b = cause_site(state, call_site_of(writer->sites, step->sample.stack));
    return before->end_tick == step->first_tick &&
           request->steps[before->index].labels == request->steps[index].labels &&
           memcmp(&a, &b, sizeof a) == 0;
}

/* Returns about how many slices the frames would take. */
static uint64_t read_spans(struct trace_writer *writer, const struct request *request)
{
    uint64_t frames = 0;
    writer->span_count = 0;
    struct step_reader reader = step_reader_of(writer->profile, request);
    for (struct timed_step step; step_reader_next(&reader, &step);) {
        if (reader.next_tick <= 0 || step.sample.labels.out_of_focus)
            continue;
        struct span *span = &writer->spans[writer->span_count++];
        *span = (struct span){.first_tick = step.first_tick > 0 ? step.first_tick : 0,
                              .end_tick = reader.next_tick,
                              .index = reader.index - 1,
                              .stack = step.sample.stack};
        span->continues_slice =
            span > writer->spans && is_same_slice(writer, request, span - 1, &step, span->index);
        if (span->continues_slice)
            span->shared_depth = shared_depth(writer->profile, span[-1].stack, span->stack);
        frames += depth_of(writer->profile, span->stack) - span->shared_depth;
    }
    return frames;
}

/* The lowest power of two for which the frames of all requests that long fit; or the highest that has any. */
static uint32_t find_min_ticks_for_frames(struct trace_writer *writer)
{
    uint64_t frames[LENGTH_BITS] = {0};
    struct request request;
    for (size_t cursor = 0; profile_next_request(writer->profile, LIST_OF_REQUESTS, &cursor, &request);)
        frames[LENGTH_BITS - 1 - __builtin_clz(request.ticks | 1)] += read_spans(writer, &request);
    uint64_t sum = 0;
    for (int bit = LENGTH_BITS - 1; bit >= 0; bit--) {
        if (sum > 0 && sum + frames[bit] > MAX_FRAME_SLICES)
            return UINT32_C(2) << bit;
        sum += frames[bit];
    }
    return 1;
}

static int64_t microseconds_of(const struct trace_writer *writer, int64_t tick)
{
    double microseconds = (double)tick * (double)writer->profile->times.interval_ns / 1000;
    return microseconds < 1e18 ? (int64_t)microseconds : INT64_C(1000000000000000000);
}

static void begin_event(struct trace_writer *writer, const char *phase, const char *name)
{
    struct json *json = &writer->json;
    json_open(json, '{');
    json_text(json_key(json, "ph"), phase);
    json_text(json_key(json, "name"), name);
    json_number(json_key(json, "pid"), writer->lane->process);
    json_number(json_key(json, "tid"), writer->lane->lane);
}

static void begin_slice(struct trace_writer *writer, const char *category, const char *name,
                        int64_t first_tick, int64_t end_tick)
{
    struct json *json = &writer->json;
    begin_event(writer, "X", name);
    json_text(json_key(json, "cat"), category);
    json_number(json_key(json, "ts"), microseconds_of(writer, first_tick));
    json_number(json_key(json, "dur"),
                microseconds_of(writer, end_tick) - microseconds_of(writer, first_tick));
}

static void put_name(struct trace_writer *writer, const char *of_what, const char *name)
{
    begin_event(writer, "M", of_what);
    json_open(json_key(&writer->json, "args"), '{');
    json_text(json_key(&writer->json, "name"), name);
    json_close(&writer->json, '}');
    json_close(&writer->json, '}');
}

static void put_text_if_any(struct json *json, const char *key, const char *text)
{
    if (text)
        json_text(json_key(json, key), text);
}

static void put_frames(struct trace_writer *writer, const struct span *span)
{
    const struct profile *profile = writer->profile;
    const struct span *spans_end = writer->spans + writer->span_count;
    for (uint32_t stack = span->stack; stack != STACK_ROOT; stack = node_at(profile, stack)->parent)
        writer->path[depth_of(profile, stack)] = stack;
    for (uint32_t depth = span->shared_depth + 1; depth <= depth_of(profile, span->stack); depth++) {
        const struct span *last = span;
        while (last + 1 < spans_end && last[1].shared_depth >= depth)
            last++;
        const struct frame *frame = frame_at(profile, node_at(profile, writer->path[depth])->frame);
        struct text_line name = {0};
        line_add(&name, strings_text(&profile->tree.names, frame->function));
        if ((int32_t)frame->line > 0)
            line_format(&name, ":%u", frame->line);
        begin_slice(writer, "frame", name.text, span->first_tick, last->end_tick);
        json_close(&writer->json, '}');
        writer->frame_slices++;
    }
}

/* Each hop of the chain, as in "sched-* in Config.reload:80". */
static void put_chain(struct trace_writer *writer, const struct profile_labels *labels)
{
    struct chain chain;
    chain_of(writer->profile, labels, &chain);
    if (chain.count == 0)
        return;
    json_open(json_key(&writer->json, "args"), '{');
    json_open(json_key(&writer->json, "waits_for"), '[');
    for (const struct hop *hop = chain.hops; hop < chain.hops + chain.count; hop++) {
        const struct profile_lock *target = &hop->target;
        struct text_line line = {0};
        line_format(&line, "%s%s%s", hop->is_inferred ? "probably " : "",
                    hop->kind == HOP_QUEUED ? "the queue of " : "",
                    target->owner_thread ? target->owner_thread : target->owner_pool);
        struct call_site site = call_site_of(writer->sites, target->owner_stack);
        if (site.function != NO_ID)
            line_format(&line, " in %s", call_site_text(writer->profile, &site, 0, NULL).text);
        if (target->owner_peer)
            line_add_peer(&line, &site, target->owner_peer);
        json_text(&writer->json, line.text);
    }
    json_close(&writer->json, ']');
    json_close(&writer->json, '}');
}

static void put_step(struct trace_writer *writer, const struct request *request, const struct span *span)
{
    const struct span *last = span;
    while (last + 1 < writer->spans + writer->span_count && last[1].continues_slice)
        last++;
    struct sample sample;
    request_step_read(writer->profile, &request->steps[span->index], &sample);
    const struct profile_labels *labels = &sample.labels;
    struct call_site site = cause_site(labels->state, call_site_of(writer->sites, sample.stack));
    struct text_line name = {0};
    line_format(&name, "%s: %s", thread_state_name(labels->state),
                call_site_text(writer->profile, &site, 0, labels->lock.type).text);
    if (labels->peer)
        line_add_peer(&name, &site, labels->peer);
    begin_slice(writer, "step", name.text, span->first_tick, last->end_tick);
    put_chain(writer, labels);
    json_close(&writer->json, '}');
}

/* speedscope puts args into the name of a slice, so those with their usual values are left out. */
static void put_request_slice(struct trace_writer *writer, const struct request *request)
{
    struct json *json = &writer->json;
    const char *const *texts = request->texts;
    begin_slice(writer, "request", texts[REQUEST_ENDPOINT] ? texts[REQUEST_ENDPOINT] : "[request]",
                request->first_tick > 0 ? request->first_tick : 0, request_end_tick(request));
    json_open(json_key(json, "args"), '{');
    json_text(json_key(json, "boundary"), request_boundary_name(request->boundary));
    if (request->weight > 1)
        json_decimal(json_key(json, "weight"), request->weight);
    if (request->flags & REQUEST_IS_OPEN)
        json_bool(json_key(json, "not_ended"), true);
    if (request->flags & REQUEST_MAY_BE_OLDER || request->first_tick < 0)
        json_bool(json_key(json, "may_be_older"), true);
    if (request->flags & REQUEST_IS_COARSE)
        json_bool(json_key(json, "coarse"), true);
    put_text_if_any(json, "trace_id", texts[REQUEST_TRACE_ID]);
    put_text_if_any(json, "span_id", texts[REQUEST_SPAN_ID]);
    const char *context = texts[REQUEST_CONTEXT];
    if (context) {
        json_open(json_key(json, "context"), '{');
        for (struct context_entry entry; context_next(&context, &entry);)
            json_text(json_key(json, context_key_of(&entry).text), context_value_of(&entry).text);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_close(json, '}');
}

static void put_request(struct trace_writer *writer)
{
    struct request request;
    profile_next_request(writer->profile, LIST_OF_REQUESTS, &(size_t){writer->lane->cursor}, &request);
    uint64_t frames = read_spans(writer, &request);
    if (writer->span_count == 0)
        return;
    bool has_frames =
        request.ticks >= writer->min_ticks_for_frames && writer->frame_slices + frames <= MAX_FRAME_SLICES;
    put_request_slice(writer, &request);
    for (const struct span *span = writer->spans; span < writer->spans + writer->span_count; span++) {
        if (!span->continues_slice)
            put_step(writer, &request, span);
        if (has_frames)
            put_frames(writer, span);
    }
}

static bool put_trace(struct trace_writer *writer, const struct laned_request *lanes, size_t count)
{
    struct json *json = &writer->json;
    writer->min_ticks_for_frames = find_min_ticks_for_frames(writer);
    json_open(json, '{');
    json_open(json_key(json, "traceEvents"), '[');
    for (size_t i = 0; i < count && !json->failed; i++) {
        writer->lane = &lanes[i];
        if (i == 0 || lanes[i].process != lanes[i - 1].process)
            put_name(writer, "process_name", "JVM");
        if (lanes[i].begins_lane)
            put_name(writer, "thread_name", lanes[i].thread);
        put_request(writer);
    }
    json_close(json, ']');
    json_text(json_key(json, "displayTimeUnit"), "ms");
    json_open(json_key(json, "otherData"), '{');
    json_put_recording(json, writer->profile);
    json_count(json_key(json, "kept_requests"), count);
    json_decimal(json_key(json, "frames_from_ms"),
                 (double)microseconds_of(writer, writer->min_ticks_for_frames) / 1000);
    json_close(json, '}');
    json_close(json, '}');
    return !json->failed && put_bytes(json->out, "\n", 1);
}

bool trace_write(const struct profile *profile, gzFile out, const char **warning)
{
    struct trace_writer writer = {
        .profile = profile,
        .sites = call_sites_new(profile),
        .json.out = out,
        .path = calloc((size_t)profile->tree.max_depth + 2, sizeof *writer.path),
    };
    size_t count = 0;
    struct laned_request *lanes = lanes_assign(profile, &count);
    if (count == 0)
        *warning = "without requests, so its trace is empty";
    bool ok = writer.sites && writer.path && lanes ? put_trace(&writer, lanes, count) : no_memory();
    free(lanes);
    free(writer.path);
    call_sites_free(writer.sites);
    return ok;
}
