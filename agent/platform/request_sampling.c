#include "agent/platform/request_sampling.h"

#include <stdlib.h>
#include <string.h>

#include "agent/platform/request_reading.h"
#include "agent/platform/single_waits.h"
#include "base/minmax.h"

static bool is_late_pass(const struct sample_context *context)
{
    return context->missed_ticks > MAX_UNCERTAIN_TICKS;
}

void end_request(struct sample_context *context, struct sampled_thread *sampled, uint64_t noticed_tick)
{
    struct open_request *request = sampled->request;
    if (!request)
        return;
    /* The ticks that could not be read may be those of other requests. */
    if (request->is_in_doubt && noticed_tick > request->confirmed_tick + MAX_UNCERTAIN_TICKS) {
        uint64_t certain_ticks = request->confirmed_tick + 1 - request->first_tick;
        step_list_set_ticks(&request->steps, min_u64(certain_ticks, request->steps.ticks));
        request->flags |= REQUEST_MAY_BE_OLDER;
    }
    /* The next one may begin before it has labels, and must not reuse this one's stacks. */
    if (open_request_is_known_by_labels(request))
        memset(sampled->last_stacks, 0, sizeof sampled->last_stacks);
    struct request_ending ending = {
        .noticed_tick = noticed_tick, .matches = sampled->match_state.matches, .weight = 1};
    open_request_report(context->requests, request, &ending, &context->sink);
    sampled->ended_serial = request->serial;
    open_request_free(context->requests, request);
    sampled->request = NULL;
}

/* A late pass gives its missed ticks to the batch that it finds open. But the thread may have served any
 * number of requests meanwhile, and a quick one must not look slow. */
static void end_request_at_tick(struct sample_context *context, struct sampled_thread *sampled)
{
    struct open_request *request = sampled->request;
    if (request && is_late_pass(context) && request->steps.ticks > context->missed_ticks) {
        step_list_set_ticks(&request->steps, request->steps.ticks - context->missed_ticks);
        request->flags |= REQUEST_MAY_BE_OLDER;
    }
    end_request(context, sampled, context->tick);
}

void end_request_at_rename(struct sample_context *context, struct sampled_thread *sampled, uint64_t tick)
{
    struct open_request *request = sampled->request;
    if (request && request->kind != JVM_REQUEST_UNKNOWN)
        return;
    if (request && request->boundary != BOUNDARY_THREAD)
        request->boundary = BOUNDARY_NAME;
    end_request(context, sampled, tick);
    sampled->before_request = AFTER_RENAME;
}

/* Idle time that no rule knows lies within a task, or within a thread's life. So those go on, and only the
 * idle time divides the requests. */
static void end_request_at_idle_time(struct sample_context *context, struct sampled_thread *sampled,
                                     struct thread_snapshot idle)
{
    struct open_request *request = sampled->request;
    bool is_within_task = thread_snapshot_is_inferred_idle(idle);
    if (request &&
        (request->boundary == BOUNDARY_THREAD || (request->boundary == BOUNDARY_TASK && is_within_task))) {
        request->boundary = BOUNDARY_IDLE;
        request->flags &= ~(unsigned)REQUEST_COUNTS_UNSEEN;
        request->endpoint = request->own_endpoint ? request->endpoint : NO_TEXT;
    }
    end_request_at_tick(context, sampled);
    sampled->before_request = is_within_task ? AFTER_INFERRED_IDLE : AFTER_IDLE;
}

/* Makes the open batch begin at the first tick that no earlier reading covers. */
static void begin_batch(struct sample_context *context, struct sampled_thread *sampled)
{
    if (sampled->first_tick >= sampled->unread_tick)
        return;
    sampled_thread_end_wait(context, sampled, context->tick);
    sampled_thread_split_batch(context, sampled, context->tick);
    sampled->unchanged_since = context->tick;
}

static enum request_boundary boundary_without_identity(const struct sampled_thread *sampled,
                                                       const struct request_reading *reading)
{
    if (sampled->before_request == AFTER_BIRTH)
        return BOUNDARY_THREAD;
    if (sampled->before_request == AFTER_RENAME)
        return BOUNDARY_NAME;
    bool was_idle = sampled->before_request == AFTER_IDLE || sampled->before_request == AFTER_INFERRED_IDLE;
    return !was_idle && reading->has_labels && *reading->labels.trace_id ? BOUNDARY_TRACE : BOUNDARY_IDLE;
}

static void begin_request(struct sample_context *context, struct sampled_thread *sampled,
                          const struct request_reading *reading)
{
    enum before_request before = sampled->before_request;
    bool has_boundary = before != AFTER_UNKNOWN && before != AFTER_TRACE;
    if (!reading_has_identity(reading) && !reading->has_labels && !has_boundary)
        return; /* as far as we know, the thread has always been busy and always will be */
    begin_batch(context, sampled);
    struct open_request *request = open_request_new(
        context->requests, reading, boundary_without_identity(sampled, reading), sampled->first_tick);
    if (!request)
        return;
    if (request->boundary == BOUNDARY_TASK &&
        (request->serial == sampled->ended_serial || before == AFTER_INFERRED_IDLE)) {
        request->boundary = boundary_without_identity(sampled, reading);
        request->flags = 0;
    }
    if (before == AFTER_UNKNOWN || is_late_pass(context))
        open_request_began_earlier(context->requests, request, reading);
    if (before != AFTER_UNKNOWN)
        request->earlier_ticks = (uint32_t)min_u64(request->earlier_ticks, context->missed_ticks);
    request->unseen = sampled->unseen.count;
    sampled->unseen = (struct unseen_requests){.read_serial = sampled->unseen.read_serial};
    request->confirmed_tick = context->tick;
    request->has_unread_step = sampled->last_stacks[0].is_unread || sampled->last_stacks[1].is_unread;
    sampled->request = request;
}

static void note_unread_step(struct open_request *request, uint64_t tick)
{
    if (!request->has_unread_step)
        request->unread_step_tick = tick;
    request->has_unread_step = true;
}

static void note_failed_reading(struct sample_context *context, struct sampled_thread *sampled,
                                const struct request_reading *reading)
{
    struct open_request *request = sampled->request;
    bool is_paused = reading->request.kind == JVM_REQUEST_PAUSED;
    if (!request) {
        if (!is_paused)
            sampled->before_request = AFTER_UNKNOWN;
        return;
    }
    /* A thread that has moved may have begun another request just before the pause. */
    bool has_moved = sampled->is_pending || sampled->unchanged_since > request->confirmed_tick;
    if (has_moved)
        note_unread_step(request, context->tick);
    bool needs_reading = request->kind != JVM_REQUEST_UNKNOWN || open_request_is_known_by_labels(request);
    if (!needs_reading || (is_paused && !has_moved && !request->is_in_doubt))
        request->confirmed_tick = context->tick;
    else
        request->is_in_doubt = true;
}

void detach_batch_from_request(struct sample_context *context, struct sampled_thread *sampled)
{
    struct open_request *request = sampled->request;
    if (!request)
        return;
    note_unread_step(request, sampled->first_tick);
    if (request->steps.count > 0) {
        request->is_in_doubt = true;
        request->confirmed_tick = min_u64(request->confirmed_tick, sampled->first_tick - 1);
        return;
    }
    sampled->unseen.count += request->unseen;
    sampled->unseen.was_only_read = request->flags & REQUEST_COUNTS_UNSEEN;
    open_request_free(context->requests, request);
    sampled->request = NULL;
}

static void continue_request(struct sample_context *context, struct sampled_thread *sampled,
                             const struct request_reading *reading)
{
    struct open_request *request = sampled->request;
    if (open_request_context_changes(context->requests, request, reading))
        begin_batch(context, sampled);
    open_request_update_labels(context->requests, request, reading);
    /* Without its trace id, nothing shows that the stack is not the next trace's. */
    request->is_in_doubt = request->trace_absence > 0;
    if (!request->is_in_doubt)
        request->confirmed_tick = context->tick;
}

static void apply_reading(struct sample_context *context, struct sampled_thread *sampled,
                          const struct request_reading *reading)
{
    struct open_request *request = sampled->request;
    if (request) {
        if (is_in_unread_step(sampled) && reading->has_read_labels && !reading->may_have_missed_labels)
            request->has_unread_step = false;
        bool has_identity = open_request_has_identity(request, reading);
        if (has_identity && !open_request_has_left_trace(request, reading)) {
            continue_request(context, sampled, reading);
            return;
        }
        if (has_identity && (*request->trace_id || request->own_context)) {
            request->boundary = BOUNDARY_TRACE;
            request->flags &= ~(unsigned)REQUEST_COUNTS_UNSEEN;
        }
        sampled->before_request = has_identity ? AFTER_TRACE : AFTER_REQUEST;
        if (request->is_in_doubt && context->tick > request->confirmed_tick + MAX_UNCERTAIN_TICKS)
            sampled->before_request = AFTER_UNKNOWN;
        begin_batch(context, sampled);
        end_request_at_tick(context, sampled);
    }
    if (reading->request.kind == JVM_REQUEST_BETWEEN)
        sampled->before_request = AFTER_REQUEST;
    else
        begin_request(context, sampled, reading);
}

static void keep_witness(struct open_request *request, const struct jvm_request_witnesses *witnesses)
{
    uint32_t index = open_request_is_known_by_serial(request) ? 0 : witnesses->trace_index;
    request->witness = index < witnesses->count ? witnesses->fields[index] : (struct jvm_witness){0};
}

static void sample_busy_thread(struct sample_context *context, struct sampled_thread *sampled,
                               const struct request_reading *reading)
{
    if (reading && reading_has_failed(reading))
        note_failed_reading(context, sampled, reading);
    else if (reading)
        apply_reading(context, sampled, reading);
    if (reading && !reading_has_failed(reading) && sampled->request)
        keep_witness(sampled->request, &reading->witnesses);
    if (reading && reading->may_have_missed_labels && sampled->request)
        note_unread_step(sampled->request, context->tick);
    if (reading && sampled->is_pending)
        sampled->signal_is_unread = reading->may_have_missed_labels || reading_has_failed(reading);
    /* The first reading after a GC pause holds for the pause too. */
    if (sampled->request || !reading || reading->request.kind != JVM_REQUEST_PAUSED)
        sampled->unread_tick = context->tick + 1;
    single_wait_check(context, sampled);
}

/* Thousands of threads may never move, and have nothing to remember. */
static void drop_unused_cache(struct sampled_thread *sampled, const struct request_reading *reading)
{
    bool has_moved = sampled->is_pending || sampled->previous.stack != STACK_ROOT;
    if (has_moved || sampled->request || sampled->unseen.read_serial != 0)
        return;
    if (reading->request.kind == JVM_REQUEST_UNKNOWN || thread_snapshot_is_idle(sampled->snapshot)) {
        free(sampled->request_cache);
        sampled->request_cache = NULL;
    }
}

void sample_request(struct sample_context *context, struct sampled_thread *sampled)
{
    const struct request_reading *reading = context->has_reading ? &context->reading : NULL;
    context->has_reading = false;
    if (!has_requests(context, sampled))
        return;
    if (sampled->is_pending && sampled->first_tick < sampled->unread_tick) {
        /* It cannot run before it has handled its signal. */
        if (sampled->request && !sampled->request->is_in_doubt)
            sampled->request->confirmed_tick = context->tick;
        return;
    }
    if (sampled->request && sampled->request->has_been_idle)
        end_request_at_idle_time(context, sampled, sampled->previous);
    if (!sampled->is_pending && thread_snapshot_is_idle(sampled->snapshot)) {
        end_request_at_idle_time(context, sampled, sampled->snapshot);
    } else if (!sampled->is_pending &&
               sampled->snapshot.stack == STACK_ROOT) { /* it carries a virtual thread */
        open_request_free(context->requests, sampled->request);
        sampled->request = NULL;
        sampled->before_request = AFTER_UNKNOWN;
    } else {
        sample_busy_thread(context, sampled, reading);
    }
    if (reading)
        drop_unused_cache(sampled, reading);
}

void sample_request_after_gap(struct sample_context *context, struct sampled_thread *sampled,
                              uint64_t likely_ticks)
{
    bool had_request = sampled->request != NULL;
    sample_request(context, sampled);
    struct open_request *request = sampled->request;
    if (had_request || !request || request->earlier_ticks > 0 || request->flags & REQUEST_MAY_BE_OLDER)
        return;
    uint64_t likely_tick = context->tick - likely_ticks;
    if (likely_tick >= request->first_tick)
        request->first_tick = likely_tick;
    else
        request->earlier_ticks = (uint32_t)(request->first_tick - likely_tick);
}

bool request_needs_each_tick(const struct sampled_thread *sampled, uint64_t tick)
{
    const uint64_t long_ticks = 1000; /* the delay of a cold thread's check is then a small part of it */
    const struct open_request *request = sampled->request;
    if (!request || tick - request->first_tick >= long_ticks)
        return false;
    return request->kind != JVM_REQUEST_UNKNOWN || open_request_is_known_by_labels(request);
}

void report_open_request(const struct sample_context *context, const struct sampled_thread *sampled,
                         const struct thread_sample *batch, const struct batch_sink *sink)
{
    if (single_wait_goes_on(context, sampled))
        sampled_thread_report_wait(context, sampled, context->tick - sampled->wait.first_tick,
                                   /* is_open: */ true, sink);
    if (!sampled->request)
        return;
    uint64_t ticks = sampled_thread_step_ticks(sampled, context->tick);
    struct open_step step = {.sample = *batch, .ticks = (uint32_t)min_u64(ticks, INT32_MAX)};
    struct request_ending ending = {
        .is_open = true,
        .noticed_tick = context->tick,
        .matches = sampled->match_state.matches,
        .weight = 1,
        .last_step = ticks > 0 ? &step : NULL,
    };
    open_request_report(context->requests, sampled->request, &ending, sink);
}
