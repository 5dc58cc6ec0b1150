#include "agent/vthread/request_tags.h"

#include <stdlib.h>

#include "agent/vthread/followed.h"
#include "base/clock.h"
#include "base/minmax.h"

static struct followed *find_thread(struct vthread_requests *requests, const struct jvm_thread *thread)
{
    for (struct followed *followed = requests->followed; followed < requests->followed + requests->count;
         followed++)
        if (followed->request && followed->thread.virtual.serial == thread->virtual.serial)
            return followed;
    return NULL;
}

/* Moves the request's beginning back to before the first sample of it, as far as that is known. */
static void date_request(const struct vthread_requests *requests, struct followed *followed,
                         const struct request_reading *reading)
{
    struct open_request *request = followed->request;
    uint64_t birth_tick = 0;
    bool has_birth = births_find(&requests->births, followed->thread.virtual.serial, &birth_tick);
    if (followed->miss_chance <= 0 && requests->passes > 1 && !is_late_pass(requests)) {
        bool has_been_idle = !has_birth || birth_tick + 2 < request->first_tick;
        if (has_been_idle && request->boundary == BOUNDARY_THREAD)
            request->boundary = BOUNDARY_IDLE;
        return;
    }
    /* If samples should have found it long ago, it has probably been idle, or served other requests. */
    const double least_chance = 0.001;
    bool is_likely = has_birth && request->boundary != BOUNDARY_TRACE && birth_tick <= request->first_tick &&
                     power(followed->miss_chance, request->first_tick - birth_tick) >= least_chance;
    if (is_likely && reading->request.start_ns == 0) {
        request->first_tick = birth_tick;
        return;
    }
    open_request_began_earlier(requests->tracker, request, reading);
    if (has_birth && birth_tick <= request->first_tick) /* the server's clock may be rough */
        request->earlier_ticks = (uint32_t)min_u64(request->earlier_ticks, request->first_tick - birth_tick);
    uint64_t recorded_ticks = min_u64(request->earlier_ticks, request->first_tick);
    request->first_tick -= recorded_ticks;
    request->earlier_ticks -= (uint32_t)recorded_ticks;
}

/* Takes over the request and the cache. */
static struct followed *follow(struct vthread_requests *requests, const struct followed *entry,
                               const struct request_reading *reading)
{
    struct followed *followed = &requests->followed[requests->count++];
    *followed = *entry;
    followed->id = ++requests->last_id;
    followed->alive_tick = last_tick_of(requests->pass);
    followed->has_identity = reading_has_identity(reading);
    if (followed->miss_chance > 0)
        followed->request->flags |= REQUEST_IS_COARSE;
    /* Weights stand for the requests that are not followed. And a worker's count of tasks tells nothing,
     * since we forget it after each request. */
    if (followed->miss_chance > 0 || requests->halvings > 0 || followed->request->kind == JVM_REQUEST_TASK) {
        followed->request->flags &= ~(unsigned)REQUEST_COUNTS_UNSEEN;
        followed->request->unseen = 0;
    }
    if (followed->request->flags & REQUEST_COUNTS_UNSEEN) {
        followed->request->unseen += requests->unreported;
        requests->unreported = 0;
    }
    date_request(requests, followed, reading);
    return followed;
}

static struct request_tag tag_of(const struct open_request *request, uint64_t id)
{
    if (!request)
        return UNTAGGED;
    return (struct request_tag){.id = id,
                                .boundary = request->boundary,
                                .endpoint_kind = request->endpoint_kind,
                                .endpoint = request->endpoint,
                                .context = request->context};
}

/* Whether the reading cannot be of a later request than the stack: the request was followed before the walk,
 * the server says that it began before it, or there is nothing to give the stack. */
static bool covers_walk(const struct vthread_requests *requests, const struct followed *followed,
                        int64_t walked_ns)
{
    const struct request_reading *reading = &requests->reading;
    if (followed && open_request_is_confirmed_by(requests->tracker, followed->request, reading))
        return true;
    if (reading->request.kind == JVM_REQUEST_HTTP && reading->request.start_ns != 0)
        return reading->request.start_ns + NS_PER_MS <= walked_ns; /* some servers keep only milliseconds */
    return !reading_has_identity(reading) && !reading->has_labels;
}

struct vthread_reading vthread_requests_read(struct vthread_requests *requests,
                                             const struct jvm_thread *thread, int64_t walked_ns)
{
    struct followed *followed = find_thread(requests, thread);
    free(requests->new_cache);
    requests->new_cache = NULL;
    struct jvm_request_cache **cache = followed ? &followed->cache : &requests->new_cache;
    request_read(requests->tracker, thread, cache, &requests->reading);
    request_read_labels(requests->tracker, thread, cache, &requests->reading);
    return (struct vthread_reading){.needs_check = !covers_walk(requests, followed, walked_ns),
                                    .witnesses = &requests->reading.witnesses};
}

/* If the reading does not show the followed request, the stack may be that of another, which came and went
 * since this pass checked. So it counts only if the request was last sampled in that very stack. */
static bool is_stack_of_request(const struct vthread_requests *requests, const struct followed *followed,
                                uint32_t stack)
{
    bool needs_reading = followed->has_identity || open_request_is_known_by_labels(followed->request);
    if (!needs_reading ||
        open_request_is_confirmed_by(requests->tracker, followed->request, &requests->reading))
        return true;
    const struct step_list *steps = &followed->request->steps;
    return followed->alive_tick == last_tick_of(requests->pass) && steps->count > 0 &&
           steps->steps[steps->count - 1].sample.snapshot.stack == stack;
}

struct request_tag vthread_requests_tag(struct vthread_requests *requests, const struct jvm_thread *thread,
                                        uint32_t stack, filter_bits matches, double weight, double chance)
{
    struct request_tracker *tracker = requests->tracker;
    const struct request_reading *reading = &requests->reading;
    /* Mounted threads are all sampled. To keep a request's shares right, they count with the others' chance.
     */
    bool is_step =
        (double)random_at(requests->passes, tracker->draws++) <= weight * chance * (double)UINT64_MAX;
    struct followed *followed = find_thread(requests, thread);
    bool is_between = reading->request.kind == JVM_REQUEST_BETWEEN;
    bool had_trace = followed && open_request_may_leave_trace(followed->request);
    /* The thread may have gone on while we waited for the sampler lock. The next pass then ends its request.
     */
    if (followed && !is_between)
        followed_apply_reading(requests, followed, reading);
    if (followed && followed->request && !is_stack_of_request(requests, followed, stack))
        return UNTAGGED;
    if (followed && followed->request)
        return tag_of(followed->request, is_step ? followed->id : 0);
    struct followed entry = {.thread = *thread, .matches = matches};
    if (!reading_has_failed(reading) && !is_between)
        entry.request = open_request_new(tracker, reading, had_trace ? BOUNDARY_TRACE : BOUNDARY_THREAD,
                                         last_tick_of(requests->pass));
    struct request_tag tag = tag_of(entry.request, 0);
    if (entry.request && is_step && requests->count < MAX_FOLLOWED &&
        is_chosen(requests, thread->virtual.serial)) {
        entry.miss_chance = chance >= 1 ? 0 : 1 - chance / (double)requests->pass.length;
        entry.cache = requests->new_cache;
        requests->new_cache = NULL;
        tag.id = follow(requests, &entry, reading)->id;
        return tag;
    }
    open_request_free(tracker, entry.request);
    return tag;
}

void vthread_requests_hold_thread(struct vthread_requests *requests)
{
    struct followed *newest = requests->count > 0 ? &requests->followed[requests->count - 1] : NULL;
    if (newest && newest->id > requests->last_held_id) {
        newest->ref = jvm_virtual_hold();
        requests->last_held_id = newest->id;
    }
}

void vthread_requests_note_idle(struct vthread_requests *requests, const struct jvm_thread *thread,
                                uint32_t stack)
{
    idle_tasks_add(&requests->idle_tasks, task_key_of(stack_table_tree(requests->tracker->stacks), stack));
    struct followed *followed = find_thread(requests, thread);
    if (!followed)
        return;
    struct open_request *request = followed->request;
    if (request->kind == JVM_REQUEST_UNKNOWN && followed->miss_chance > 0) {
        followed_drop(requests, followed); /* as for may_have_been_idle */
        return;
    }
    if (request->kind == JVM_REQUEST_UNKNOWN)
        request->boundary = BOUNDARY_IDLE;
    followed->alive_tick = last_tick_of(requests->pass) - requests->pass.length;
    followed_end(requests, followed);
}

static struct followed *find_id(struct vthread_requests *requests, uint64_t id)
{
    for (size_t i = 0; id != 0 && i < requests->count; i++)
        if (requests->followed[i].id == id && requests->followed[i].request)
            return &requests->followed[i];
    return NULL;
}

void vthread_requests_label(struct vthread_requests *requests, const struct request_tag *tag,
                            struct thread_sample *sample, struct tick_range when, bool is_final)
{
    struct followed *followed = find_id(requests, tag->id);
    if (followed) {
        open_request_label_sample(requests->tracker, followed->request, sample);
        if (followed->task_key == NO_TASK_KEY)
            followed->task_key =
                task_key_of(stack_table_tree(requests->tracker->stacks), sample->snapshot.stack);
        if (is_final)
            open_request_add_sample(requests->tracker, followed->request, sample, when);
        return;
    }
    struct open_request unfollowed = {.boundary = tag->boundary,
                                      .endpoint_kind = tag->endpoint_kind,
                                      .endpoint = tag->endpoint,
                                      .context = tag->context};
    open_request_label_sample(requests->tracker, &unfollowed, sample);
}
