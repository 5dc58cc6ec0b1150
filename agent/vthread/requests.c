#include "agent/vthread/requests.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "agent/vthread/births.h"
#include "agent/vthread/idle_tasks.h"
#include "base/clock.h"
#include "base/minmax.h"

enum { MAX_FOLLOWED = 512 };

struct followed {
    uint64_t id;
    struct open_request *request; /* NULL once it has ended; the next pass then removes the entry */
    struct jvm_request_cache *cache;
    filter_bits matches;
    double miss_chance;  /* that one tick's samples do not have the thread */
    uint32_t task_key;   /* see idle_tasks.h */
    uint64_t alive_tick; /* the latest at which the request was known to go on */

    /* Only for the thread that samples: */
    struct jvm_thread thread;
    struct jvm_virtual_ref *ref;
    enum jvm_lookup_result found; /* at this pass; JVM_NONE if the thread has ended */
    bool has_identity;
};

struct vthread_requests {
    struct request_tracker *tracker;
    struct batch_sink sink;
    struct tick_range pass;
    uint64_t passes;
    uint64_t last_id;
    uint64_t last_held_id; /* only for the thread that samples */
    /* Only 1 in 2 to this power of the threads are followed, chosen by a hash of their ids. */
    unsigned halvings;
    uint64_t roomy_passes; /* for so many in a row, twice as many could have been followed */
    struct births births;
    struct idle_tasks idle_tasks;
    size_t count;
    struct followed followed[MAX_FOLLOWED];
};

struct vthread_requests *vthread_requests_new(struct request_tracker *tracker, const struct batch_sink *sink)
{
    struct vthread_requests *requests = calloc(1, sizeof *requests);
    if (requests) {
        requests->tracker = tracker;
        requests->sink = *sink;
    }
    return requests;
}

static void drop_request(struct vthread_requests *requests, struct followed *followed)
{
    open_request_free(requests->tracker, followed->request);
    followed->request = NULL;
}

void vthread_requests_free(struct vthread_requests *requests)
{
    if (!requests)
        return;
    for (size_t i = 0; i < requests->count; i++) {
        drop_request(requests, &requests->followed[i]);
        jvm_virtual_release(requests->followed[i].ref);
        free(requests->followed[i].cache);
    }
    free(requests);
}

static double power(double base, uint64_t exponent)
{
    double result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2)
            result *= base;
        base *= base;
    }
    return result;
}

/* One over the chance that a request of this many ticks is followed. */
static double weight_of(const struct vthread_requests *requests, const struct followed *followed,
                        uint64_t ticks)
{
    return power(2, requests->halvings) / (1 - power(followed->miss_chance, max_u64(ticks, 1)));
}

/* After a late pass, only the ticks that are certain count for a request, or a quick one would look slow. */
static bool is_late_pass(const struct vthread_requests *requests)
{
    return requests->pass.length > MAX_UNCERTAIN_TICKS + 1;
}

/* Ends the request after followed->alive_tick. */
static void end_request(struct vthread_requests *requests, struct followed *followed)
{
    struct open_request *request = followed->request;
    uint64_t ticks = max_u64(followed->alive_tick, request->first_tick) + 1 - request->first_tick;
    if (is_late_pass(requests))
        request->flags |= REQUEST_MAY_BE_OLDER;
    else
        ticks += requests->pass.length - 1;
    step_list_set_ticks(&request->steps, ticks);
    struct request_ending ending = {.noticed_tick = requests->pass.first_tick + requests->pass.length - 1,
                                    .matches = followed->matches,
                                    .weight = weight_of(requests, followed, ticks)};
    open_request_report(requests->tracker, request, &ending, &requests->sink);
    drop_request(requests, followed);
}

static uint64_t last_tick_of(struct tick_range range)
{
    return range.first_tick + range.length - 1;
}

/* Ends the request if the reading shows another. */
static void apply_reading(struct vthread_requests *requests, struct followed *followed,
                          const struct request_reading *reading)
{
    struct open_request *request = followed->request;
    if (reading_has_failed(reading))
        return;
    if (open_request_has_identity(request, reading)) {
        followed->alive_tick = last_tick_of(requests->pass);
        open_request_update_labels(requests->tracker, request, reading);
    } else if (request->kind == JVM_REQUEST_UNKNOWN) {
        drop_request(requests, followed); /* the server had not begun its request yet */
    } else {
        end_request(requests, followed);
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
        drop_request(requests, followed);
    } else if (followed->found == JVM_NONE) {
        end_request(requests, followed);
    } else if (!followed->has_identity) {
        followed->alive_tick = last_tick_of(requests->pass);
    } else if (followed->found == JVM_FOUND) {
        struct request_reading reading;
        request_read(requests->tracker, &followed->thread, &followed->cache, &reading);
        apply_reading(requests, followed, &reading);
    }
}

static bool is_chosen(const struct vthread_requests *requests, int64_t serial)
{
    return (random_at(0, (uint64_t)serial) & ((UINT64_C(1) << requests->halvings) - 1)) == 0;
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
            drop_request(requests, &requests->followed[i]);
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
            drop_request(requests, followed);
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
    bool is_likely = has_birth && birth_tick <= request->first_tick &&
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
    date_request(requests, followed, reading);
    return followed;
}

static struct request_tag tag_of(const struct open_request *request, uint64_t id)
{
    if (!request)
        return (struct request_tag){.boundary = BOUNDARY_IDLE};
    return (struct request_tag){.id = id,
                                .boundary = request->boundary,
                                .endpoint_kind = request->endpoint_kind,
                                .endpoint = request->endpoint,
                                .context = request->context};
}

/* If the reading does not show the followed request, the stack may be that of another, which came and went
 * since this pass checked. So it counts only if the request was last sampled in that very stack. */
static bool is_stack_of_request(const struct vthread_requests *requests, const struct followed *followed,
                                const struct request_reading *reading, uint32_t stack)
{
    if (!followed->has_identity || open_request_has_identity(followed->request, reading))
        return true;
    const struct step_list *steps = &followed->request->steps;
    return followed->alive_tick == last_tick_of(requests->pass) && steps->count > 0 &&
           steps->steps[steps->count - 1].sample.snapshot.stack == stack;
}

/* A server does not record when an asynchronous dispatch begins. */
static bool may_have_begun_after(const struct jvm_request *request, int64_t walked_ns)
{
    const int64_t max_age_ns = 200 * NS_PER_US;
    if (request->kind == JVM_REQUEST_HTTP && request->start_ns == 0)
        return monotonic_ns() - walked_ns > max_age_ns;
    return request->start_ns > walked_ns;
}

struct request_tag vthread_requests_tag(struct vthread_requests *requests, const struct jvm_thread *thread,
                                        uint32_t stack, filter_bits matches, double weight, double chance,
                                        int64_t walked_ns)
{
    struct request_tracker *tracker = requests->tracker;
    /* Mounted threads are all sampled. To keep a request's shares right, they count with the others' chance.
     */
    bool is_step =
        (double)random_at(requests->passes, tracker->draws++) <= weight * chance * (double)UINT64_MAX;
    struct followed *followed = find_thread(requests, thread);
    struct followed entry = {.thread = *thread, .matches = matches};
    struct jvm_request_cache **cache = followed ? &followed->cache : &entry.cache;
    struct request_reading reading;
    request_read(tracker, thread, cache, &reading);
    request_read_labels(tracker, thread, cache, &reading);
    /* The thread may have gone on while we waited for the sampler lock. The next pass then ends its request.
     */
    bool began_later = may_have_begun_after(&reading.request, walked_ns);
    bool has_gone_on = began_later || reading.request.kind == JVM_REQUEST_BETWEEN;
    if (followed && !has_gone_on)
        apply_reading(requests, followed, &reading);
    if (followed && followed->request && !is_stack_of_request(requests, followed, &reading, stack))
        return (struct request_tag){.boundary = BOUNDARY_IDLE, .may_have_moved = true};
    if (followed && followed->request)
        return tag_of(followed->request, is_step ? followed->id : 0);
    if (!reading_has_failed(&reading) && reading.request.kind != JVM_REQUEST_BETWEEN && !began_later)
        entry.request = open_request_new(tracker, &reading, BOUNDARY_THREAD, last_tick_of(requests->pass));
    struct request_tag tag = tag_of(entry.request, 0);
    tag.may_have_moved = began_later;
    if (entry.request && is_step && requests->count < MAX_FOLLOWED &&
        is_chosen(requests, thread->virtual.serial)) {
        entry.miss_chance = chance >= 1 ? 0 : 1 - chance / (double)requests->pass.length;
        tag.id = follow(requests, &entry, &reading)->id;
        return tag;
    }
    open_request_free(tracker, entry.request);
    free(entry.cache);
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
        drop_request(requests, followed); /* as for may_have_been_idle */
        return;
    }
    if (request->kind == JVM_REQUEST_UNKNOWN)
        request->boundary = BOUNDARY_IDLE;
    followed->alive_tick = last_tick_of(requests->pass) - requests->pass.length;
    end_request(requests, followed);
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
