#include "agent/vthread/requests.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "agent/vthread/followed.h"
#include "base/minmax.h"

struct vthread_requests *vthread_requests_new(struct request_tracker *tracker, const struct batch_sink *sink)
{
    struct vthread_requests *requests = calloc(1, sizeof *requests);
    if (requests) {
        requests->tracker = tracker;
        requests->sink = *sink;
    }
    return requests;
}

void followed_drop(struct vthread_requests *requests, struct followed *followed)
{
    open_request_free(requests->tracker, followed->request);
    followed->request = NULL;
}

void vthread_requests_free(struct vthread_requests *requests)
{
    if (!requests)
        return;
    for (size_t i = 0; i < requests->count; i++) {
        followed_drop(requests, &requests->followed[i]);
        jvm_virtual_release(requests->followed[i].ref);
        free(requests->followed[i].cache);
    }
    free(requests->new_cache);
    free(requests);
}

/* One over the chance that a request of this many ticks is followed. */
static double weight_of(const struct vthread_requests *requests, const struct followed *followed,
                        uint64_t ticks)
{
    return power(2, requests->halvings) / (1 - power(followed->miss_chance, max_u64(ticks, 1)));
}

void followed_end(struct vthread_requests *requests, struct followed *followed)
{
    struct open_request *request = followed->request;
    uint64_t ticks = max_u64(followed->alive_tick, request->first_tick) + 1 - request->first_tick;
    if (is_late_pass(requests))
        request->flags |= REQUEST_MAY_BE_OLDER;
    else
        ticks += requests->pass.length - 1;
    if (request->steps.count == 0 && request->flags & REQUEST_COUNTS_UNSEEN)
        requests->unreported += request->unseen + 1;
    step_list_set_ticks(&request->steps, ticks);
    struct request_ending ending = {.noticed_tick = requests->pass.first_tick + requests->pass.length - 1,
                                    .matches = followed->matches,
                                    .weight = weight_of(requests, followed, ticks)};
    open_request_report(requests->tracker, request, &ending, &requests->sink);
    followed_drop(requests, followed);
}

void followed_apply_reading(struct vthread_requests *requests, struct followed *followed,
                            const struct request_reading *reading)
{
    struct open_request *request = followed->request;
    if (reading_has_failed(reading))
        return;
    bool has_identity = open_request_has_identity(request, reading);
    if (has_identity && open_request_has_left_trace(request, reading)) {
        /* Only samples read the trace id, so the trace is certain only up to its last step. */
        request->boundary = BOUNDARY_TRACE;
        request->flags |= followed->miss_chance > 0 ? REQUEST_MAY_BE_OLDER : 0;
        followed->alive_tick = request->first_tick + max_u64(request->steps.ticks, 1) - 1;
        followed_end(requests, followed);
    } else if (has_identity) {
        followed->alive_tick = last_tick_of(requests->pass);
        open_request_update_labels(requests->tracker, request, reading);
    } else if (request->kind == JVM_REQUEST_UNKNOWN) {
        followed_drop(requests, followed); /* the server had not begun its request yet */
    } else {
        followed_end(requests, followed);
    }
}

/* Such a thread may have been idle many times between its samples, so the length of its request is unknown.
 */
static bool may_have_been_idle(const struct vthread_requests *requests, const struct followed *followed)
{
    return !followed->has_identity && followed->miss_chance > 0 &&
           idle_tasks_have(&requests->idle_tasks, followed->task_key);
}

static void check_request(struct vthread_requests *requests, struct followed *followed)
{
    if (may_have_been_idle(requests, followed)) {
        followed_drop(requests, followed);
    } else if (followed->found == JVM_NONE) {
        followed_end(requests, followed);
    } else if (!followed->has_identity) {
        followed->alive_tick = last_tick_of(requests->pass);
    } else if (followed->found == JVM_FOUND) {
        struct request_reading reading;
        request_read(requests->tracker, &followed->thread, &followed->cache, &reading);
        followed_apply_reading(requests, followed, &reading);
    }
}

static void adjust_halvings(struct vthread_requests *requests)
{
    const uint64_t patience_passes = 1000;
    requests->roomy_passes = requests->count < MAX_FOLLOWED / 8 ? requests->roomy_passes + 1 : 0;
    if (requests->roomy_passes > patience_passes && requests->halvings > 0) {
        requests->halvings--;
        requests->roomy_passes = 0;
    }
    if (requests->count < MAX_FOLLOWED * 3 / 4)
        return;
    requests->halvings++;
    for (size_t i = 0; i < requests->count; i++)
        if (!is_chosen(requests, requests->followed[i].thread.virtual.serial))
            followed_drop(requests, &requests->followed[i]);
}

void vthread_requests_begin_pass(struct vthread_requests *requests, struct tick_range pass)
{
    int64_t next_serial = jvm_virtual_next_serial();
    for (struct followed *followed = requests->followed; followed < requests->followed + requests->count;
         followed++)
        followed->found = jvm_virtual_check(followed->ref, followed->has_identity ? &followed->thread : NULL);

    struct jvm_virtual_ref *unused[MAX_FOLLOWED];
    size_t unused_count = 0;
    sampler_lock_acquire();
    requests->pass = pass;
    requests->passes++;
    births_add_pass(&requests->births, last_tick_of(pass), next_serial);
    adjust_halvings(requests);
    for (size_t i = requests->count; i-- > 0;) {
        struct followed *followed = &requests->followed[i];
        if (followed->request && !followed->ref)
            followed_drop(requests, followed);
        if (followed->request)
            check_request(requests, followed);
        if (followed->request)
            continue;
        unused[unused_count++] = followed->ref;
        free(followed->cache);
        *followed = requests->followed[--requests->count];
    }
    sampler_lock_release();
    for (size_t i = 0; i < unused_count; i++)
        jvm_virtual_release(unused[i]);
}

void vthread_requests_report(const struct vthread_requests *requests, uint64_t tick,
                             const struct batch_sink *sink)
{
    for (size_t i = 0; requests && i < requests->count; i++) {
        const struct followed *followed = &requests->followed[i];
        if (!followed->request || may_have_been_idle(requests, followed))
            continue;
        uint64_t ticks = followed->alive_tick + 1 - followed->request->first_tick;
        struct request_ending ending = {.is_open = true,
                                        .noticed_tick = tick,
                                        .matches = followed->matches,
                                        .weight = weight_of(requests, followed, ticks)};
        open_request_report(requests->tracker, followed->request, &ending, sink);
    }
}

void vthread_requests_remap(struct vthread_requests *requests, struct compaction *compaction)
{
    for (size_t i = 0; requests && i < requests->count; i++)
        open_request_remap(requests->followed[i].request, compaction);
}
