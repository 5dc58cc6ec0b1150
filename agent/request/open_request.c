#include "agent/request/open_request.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/minmax.h"
#include "base/oom.h"

void request_read(struct request_tracker *tracker, const struct jvm_thread *thread,
                  struct jvm_request_cache **cache, struct request_reading *reading)
{
    reading->request = jvm_request_of(tracker->jvm, thread, cache);
    reading->has_read_labels = false;
    reading->has_labels = false;
    reading->may_have_missed_labels = false;
    jvm_request_witnesses_of(&reading->request, *cache, &reading->witnesses);
}

void request_read_labels(struct request_tracker *tracker, const struct jvm_thread *thread,
                         struct jvm_request_cache **cache, struct request_reading *reading)
{
    if (reading_has_failed(reading) || reading->request.kind == JVM_REQUEST_BETWEEN)
        return;
    reading->has_read_labels = true;
    enum jvm_lookup_result result = jvm_request_labels(tracker->jvm, thread, &reading->request, cache,
                                                       &reading->labels, &reading->witnesses);
    reading->has_labels = result == JVM_FOUND;
    reading->may_have_missed_labels = result == JVM_GC_ACTIVE;
}

struct open_request *open_request_new(struct request_tracker *tracker, const struct request_reading *reading,
                                      enum request_boundary otherwise, uint64_t first_tick)
{
    struct open_request *request = oom_check(malloc(sizeof *request));
    if (!request)
        return NULL;
    tracker->open_count++;
    *request = (struct open_request){
        .kind = reading->request.kind,
        .boundary = otherwise,
        .first_tick = first_tick,
        .confirmed_tick = first_tick,
    };
    if (reading_has_identity(reading)) {
        request->serial = reading->request.serial;
        request->boundary = request->kind == JVM_REQUEST_HTTP ? BOUNDARY_HTTP : BOUNDARY_TASK;
    }
    if (reading_has_identity(reading) && reading->request.unseen >= 0) {
        request->unseen = (uint32_t)reading->request.unseen;
        request->flags = REQUEST_COUNTS_UNSEEN;
    }
    open_request_update_labels(tracker, request, reading);
    return request;
}

void open_request_free(struct request_tracker *tracker, struct open_request *request)
{
    if (!request)
        return;
    tracker->open_count--;
    step_list_clear(&request->steps);
    free(request->own_endpoint);
    free(request->own_context);
    free(request);
}

void open_request_began_earlier(const struct request_tracker *tracker, struct open_request *request,
                                const struct request_reading *reading)
{
    if (!reading_has_identity(reading) || reading->request.start_ns == 0) {
        request->flags |= REQUEST_MAY_BE_OLDER;
        return;
    }
    int64_t age_ns = tick_time_ns(tracker->schedule, request->first_tick) - reading->request.start_ns;
    if (age_ns > 0)
        request->earlier_ticks =
            (uint32_t)min_u64((uint64_t)(age_ns / tracker->schedule->interval_ns), INT32_MAX);
}

static uint32_t mdc_hash(const char *value)
{
    return (uint32_t)XXH3_64bits(value, strlen(value)) | 1;
}

/* Whether a key has had one value in the request, and has another in the reading. */
static bool has_other_mdc_value(const struct open_request *request, const struct jvm_request_labels *labels)
{
    for (size_t i = 0; i < JVM_MAX_MDC_KEYS; i++)
        if (request->mdc_hashes[i] && *labels->mdc_values[i] &&
            request->mdc_hashes[i] != mdc_hash(labels->mdc_values[i]))
            return true;
    return false;
}

bool open_request_has_left_trace(struct open_request *request, const struct request_reading *reading)
{
    if (!open_request_may_leave_trace(request))
        return !open_request_is_known_by_serial(request) && request->has_unread_step && reading->has_labels;
    if (!reading->has_read_labels)
        return false;
    if (reading->has_labels && (*reading->labels.trace_id || !*request->trace_id)) {
        request->trace_absence = 0;
        return *request->trace_id ? strcmp(request->trace_id, reading->labels.trace_id) != 0
                                  : has_other_mdc_value(request, &reading->labels);
    }
    /* One read can fail by chance. And a task goes on, whatever becomes of its trace. */
    enum { CLEAR_READ = 8 }; /* as against 1 for a read that may have missed the labels */
    if (request->boundary == BOUNDARY_TASK)
        return false;
    request->trace_absence =
        (uint8_t)(request->trace_absence + (reading->may_have_missed_labels ? 1 : CLEAR_READ));
    return request->trace_absence >= 2 * CLEAR_READ;
}

bool open_request_context_changes(const struct request_tracker *tracker, const struct open_request *request,
                                  const struct request_reading *reading)
{
    if (!request->own_context || !reading->has_labels)
        return false;
    char context[CONTEXT_BYTES];
    request_tracker_spell_context(tracker, &reading->labels, context);
    return *context && strcmp(context, request->own_context) != 0;
}

bool open_request_is_confirmed_by(const struct request_tracker *tracker, const struct open_request *request,
                                  const struct request_reading *reading)
{
    if (!open_request_has_identity(request, reading))
        return false;
    if (!reading->has_labels)
        return !reading->has_read_labels || !open_request_is_known_by_labels(request);
    if (open_request_context_changes(tracker, request, reading))
        return false;
    const char *trace_id = reading->labels.trace_id;
    if (open_request_is_known_by_serial(request))
        return request->boundary == BOUNDARY_HTTP || !*trace_id || strcmp(request->trace_id, trace_id) == 0;
    return open_request_is_known_by_labels(request) && strcmp(request->trace_id, trace_id) == 0;
}

/* Replaces *text with a copy, and returns whether it has changed. An empty value changes nothing. */
static bool replace_text(char **text, const char *value)
{
    if (!*value || (*text && strcmp(*text, value) == 0))
        return false;
    free(*text);
    *text = oom_check(strdup(value));
    return true;
}

/* Whether the endpoint says more than the handler in the stack would. */
static bool has_good_endpoint(const struct open_request *request)
{
    return request->endpoint_kind > JVM_ENDPOINT_DISPATCHER;
}

void open_request_update_labels(struct request_tracker *tracker, struct open_request *request,
                                const struct request_reading *reading)
{
    if (!reading->has_labels)
        return;
    const struct jvm_request_labels *labels = &reading->labels;
    if (!open_request_is_known_by_serial(request) && *request->trace_id && !*labels->trace_id)
        return; /* they may be the next request's */
    if (labels->endpoint_kind >= request->endpoint_kind && labels->endpoint_kind != JVM_ENDPOINT_NONE) {
        request->endpoint_kind = labels->endpoint_kind;
        if (replace_text(&request->own_endpoint, labels->endpoint))
            request->endpoint = request_tracker_endpoint(tracker, labels->endpoint);
    }
    if (!*request->trace_id) {
        memcpy(request->trace_id, labels->trace_id, sizeof request->trace_id);
        memcpy(request->span_id, labels->span_id, sizeof request->span_id);
    }
    char context[CONTEXT_BYTES];
    request_tracker_spell_context(tracker, labels, context);
    if (!replace_text(&request->own_context, context))
        return;
    request->context = request_tracker_context(tracker, labels);
    for (size_t i = 0; i < tracker->key_count; i++)
        if (*labels->mdc_values[i])
            request->mdc_hashes[i] = mdc_hash(labels->mdc_values[i]);
}

static void take_endpoint_from_stack(struct request_tracker *tracker, struct open_request *request,
                                     uint32_t stack)
{
    bool is_http = request->boundary == BOUNDARY_HTTP;
    if (!is_http && request->boundary != BOUNDARY_TASK && request->boundary != BOUNDARY_THREAD)
        return;
    uint32_t endpoint = request_tracker_endpoint_in_stack(tracker, stack, is_http);
    if (endpoint == NO_TEXT)
        return;
    request->endpoint = endpoint;
    request->endpoint_kind = JVM_ENDPOINT_HANDLER;
    free(request->own_endpoint);
    request->own_endpoint = NULL;
}

static bool is_after_request(const struct request_tracker *tracker, const struct thread_sample *sample)
{
    return stack_table_flags(tracker->stacks, sample->snapshot.stack) & STACK_FLAG_AFTER_REQUEST;
}

void open_request_label_sample(struct request_tracker *tracker, struct open_request *request,
                               struct thread_sample *sample)
{
    if (is_after_request(tracker, sample))
        return;
    if (!has_good_endpoint(request))
        take_endpoint_from_stack(tracker, request, sample->snapshot.stack);
    sample->endpoint = request->endpoint;
    sample->context = request->context;
}

void open_request_add_step(struct request_tracker *tracker, struct open_request *request,
                           const struct thread_sample *sample, uint64_t ticks)
{
    if (is_after_request(tracker, sample))
        return;
    const size_t steps_of_all_requests = 16384; /* about 1 MB */
    size_t max_steps =
        min_u64(max_u64(steps_of_all_requests / tracker->open_count, 8), MAX_REQUEST_STEPS - 1);
    step_list_add(&request->steps, sample, ticks, max_steps, &tracker->draws);
}

void open_request_add_sample(struct request_tracker *tracker, struct open_request *request,
                             const struct thread_sample *sample, struct tick_range when)
{
    uint64_t covered_tick = request->first_tick + request->steps.ticks;
    if (when.first_tick > covered_tick)
        step_list_set_ticks(&request->steps,
                            request->steps.ticks + (when.first_tick - covered_tick + covered_tick % 2) / 2);
    covered_tick = request->first_tick + request->steps.ticks;
    uint64_t end_tick = when.first_tick + when.length;
    if (end_tick > covered_tick)
        open_request_add_step(tracker, request, sample, end_tick - covered_tick);
}

static const char *null_if_empty(const char *text)
{
    return *text ? text : NULL;
}

/* Fills in what requests and single waits have in common, and sends the report. */
static void send_report(const struct request_tracker *tracker, struct request_report *report,
                        const struct request_ending *ending, const struct batch_sink *sink)
{
    struct request *request = &report->request;
    const struct thread_sample *last = &report->steps[request->step_count - 1].sample;
    request->source = (uint32_t)tracker->schedule->seed;
    request->weight = (float)ending->weight;
    request->texts[REQUEST_THREAD] = label_texts_get(tracker->texts, last->thread);
    if (!request->texts[REQUEST_ENDPOINT])
        request->texts[REQUEST_ENDPOINT] = label_texts_get(tracker->texts, report->counted_endpoint);
    if (ending->is_open)
        request->flags |= REQUEST_IS_OPEN;
    report->matches = ending->matches;
    report->noticed_tick = ending->noticed_tick;
    sink->add_request(sink->context, report);
}

/* The stacks since the latest reading may be those of the next request. So their ticks go to the step before
 * them. Returns how many steps remain. */
static uint32_t drop_doubtful_steps(const struct open_request *request, struct open_step *steps,
                                    uint32_t count)
{
    uint32_t last = 0;
    uint64_t end_tick = request->first_tick + steps[0].ticks;
    while (last + 1 < count && end_tick <= request->confirmed_tick)
        end_tick += steps[++last].ticks;
    for (uint32_t i = last + 1; i < count; i++)
        steps[last].ticks += steps[i].ticks;
    return last + 1;
}

void open_request_report(const struct request_tracker *tracker, const struct open_request *request,
                         const struct request_ending *ending, const struct batch_sink *sink)
{
    struct request_report report = {
        .list = LIST_OF_REQUESTS,
        .request = {.first_tick = (int64_t)request->first_tick - request->earlier_ticks,
                    .ticks = request->earlier_ticks + request->steps.ticks,
                    .unseen = request->unseen,
                    .boundary = request->boundary,
                    .flags = request->flags | (request->steps.is_coarse ? REQUEST_IS_COARSE : 0),
                    .texts = {[REQUEST_ENDPOINT] = request->own_endpoint,
                              [REQUEST_TRACE_ID] = null_if_empty(request->trace_id),
                              [REQUEST_SPAN_ID] = null_if_empty(request->span_id),
                              [REQUEST_CONTEXT] = request->own_context},
                    .step_count = request->steps.count},
        .steps = request->steps.steps,
        .counted_endpoint = request->endpoint,
    };
    struct open_step steps[MAX_REQUEST_STEPS];
    if (ending->last_step || request->is_in_doubt) {
        for (uint16_t i = 0; i < request->steps.count; i++)
            steps[i] = request->steps.steps[i];
        report.steps = steps;
    }
    if (ending->last_step && !is_after_request(tracker, &ending->last_step->sample)) {
        steps[report.request.step_count++] = *ending->last_step;
        report.request.ticks += ending->last_step->ticks;
    }
    if (report.request.step_count == 0)
        return;
    if (request->is_in_doubt)
        report.request.step_count = drop_doubtful_steps(request, steps, report.request.step_count);
    send_report(tracker, &report, ending, sink);
}

void report_single_wait(const struct request_tracker *tracker, uint64_t first_tick, unsigned flags,
                        const struct request_ending *ending, const struct batch_sink *sink)
{
    struct request_report report = {
        .list = LIST_OF_WAITS,
        .request = {.first_tick = (int64_t)first_tick,
                    .ticks = ending->last_step->ticks,
                    .flags = flags,
                    .step_count = 1},
        .steps = ending->last_step,
        .counted_endpoint = ending->last_step->sample.endpoint,
    };
    send_report(tracker, &report, ending, sink);
}

void open_request_remap(struct open_request *request, struct compaction *compaction)
{
    if (!request)
        return;
    compaction_remap_text(compaction, &request->endpoint);
    compaction_remap_text(compaction, &request->context);
    step_list_remap(&request->steps, compaction);
}
