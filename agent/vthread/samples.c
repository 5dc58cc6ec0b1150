#include "agent/vthread/samples.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "agent/sample/signal_slot.h"
#include "agent/sample/state_and_idle.h"
#include "agent/vthread/request_tags.h"
#include "base/clock.h"
#include "base/minmax.h"
#include "base/oom.h"

struct vthread_sample {
    struct vthread_sample *next;
    uint32_t name; /* with pool, ids in struct label_texts */
    uint32_t pool;
    filter_bits matches;
    struct thread_snapshot snapshot;
    struct lock_chain *lock;
    struct request_tag request;
    struct signal_slot *slot; /* for the stack of a running thread */
    uintptr_t carrier;
    struct tick_range when;
    uint64_t ticks;
};

struct vthread_samples {
    struct sampler_config config;
    struct vthread_sample *list;    /* the newest first */
    struct vthread_sample *earlier; /* the list's tail: samples of earlier passes that wait for a signal */
    struct tick_range pass;         /* the ticks that the current pass covers */
    double remainder;               /* the fraction of a tick that rounding carries to the next sample */
    struct watched_threads watched;
    struct vthread_requests *requests; /* NULL until the first pass */
};

struct vthread_samples *vthread_samples_new(const struct sampler_config *config)
{
    struct vthread_samples *samples = malloc(sizeof *samples);
    if (samples)
        *samples = (struct vthread_samples){.config = *config, .remainder = 0.5};
    return samples;
}

static void remove_sample(struct vthread_sample **link)
{
    struct vthread_sample *sample = *link;
    *link = sample->next;
    signal_slot_release(sample->slot);
    lock_chain_release(sample->lock);
    free(sample);
}

void vthread_samples_free(struct vthread_samples *samples)
{
    if (!samples)
        return;
    while (samples->list)
        remove_sample(&samples->list);
    free(samples);
}

static struct thread_snapshot snapshot_of_walk(struct stack_table *stacks, const struct jvm_thread *thread,
                                               enum jvm_walk_result outcome, const struct jvm_stack *stack)
{
    struct stack_ids ids = {0};
    stack_table_intern(stacks, outcome, stack, &ids);
    unsigned flags = stack_table_flags(stacks, ids.whole);
    /* While the thread is being unmounted, its frames may be both on the carrier's stack and in the heap. */
    if (stack->activity == JVM_RUNNABLE && flags & STACK_FLAG_UNMOUNT)
        stack_table_intern(stacks, JVM_SWITCHING, stack, &ids);
    return classify_thread(thread, ids.whole, stack->activity, flags);
}

static void emit(const struct vthread_samples *samples, const struct vthread_sample *sample, bool is_final,
                 const struct batch_sink *sink)
{
    struct thread_sample whole = {
        .pool = sample->pool, .thread = sample->name, .snapshot = sample->snapshot, .lock = sample->lock};
    if (samples->requests && !thread_snapshot_is_idle(sample->snapshot))
        vthread_requests_label(samples->requests, &sample->request, &whole, sample->when, is_final);
    struct sample_batch batch = thread_sample_batch(&whole);
    batch.match_state.matches = sample->matches;
    batch.when = sample->when;
    batch.ticks = sample->ticks;
    sink->add_batch(sink->context, &batch);
}

/* Takes the result of the sample's signal, if it has one. False if that result may still arrive. */
static bool collect_signal_result(struct vthread_samples *samples, struct vthread_sample *sample)
{
    if (!sample->slot)
        return true;
    const struct signal_result *result = signal_slot_result(sample->slot);
    if (!result)
        return signal_slot_is_lost(sample->slot);
    sample->snapshot =
        snapshot_of_walk(samples->config.stacks, &(struct jvm_thread){0}, result->outcome, &result->stack);
    if (result->has_left_request)
        sample->request = UNTAGGED;
    return true;
}

uint64_t vthread_samples_emit(struct vthread_samples *samples)
{
    uint64_t first_pending = UINT64_MAX;
    if (samples->config.owners)
        lock_owners_collect(samples->config.owners);
    for (struct vthread_sample **link = &samples->list; *link;) {
        struct vthread_sample *sample = *link;
        if (collect_signal_result(samples, sample)) {
            emit(samples, sample, /* is_final: */ true, &samples->config.sink);
            remove_sample(link);
        } else {
            first_pending = min_u64(first_pending, sample->when.first_tick);
            link = &sample->next;
        }
    }
    samples->earlier = samples->list;
    return first_pending;
}

uint64_t vthread_samples_begin_pass(struct vthread_samples *samples, uint64_t first_tick, uint64_t ticks)
{
    uint64_t first_pending = vthread_samples_emit(samples);
    samples->pass = (struct tick_range){.first_tick = first_tick, .length = ticks};
    if (samples->config.owners)
        lock_owners_begin_pass(samples->config.owners, monotonic_ns());
    return first_pending;
}

/* The sample of an earlier pass whose signal this carrier has not handled yet, or NULL. */
static struct vthread_sample *find_unanswered(const struct vthread_samples *samples, uintptr_t carrier)
{
    for (struct vthread_sample *sample = samples->earlier; sample; sample = sample->next)
        if (sample->carrier == carrier && !signal_slot_result(sample->slot))
            return sample;
    return NULL;
}

static void tag_sample(struct vthread_requests *requests, struct vthread_sample *sample,
                       const struct vthread_walk *walk)
{
    sample->request = vthread_requests_tag(requests, walk->thread, sample->snapshot.stack, walk->matches,
                                           walk->weight, walk->chance);
}

/* The snapshot that it sets holds only if the signal's result never arrives. */
static void signal_carrier(struct vthread_samples *samples, struct vthread_sample *sample,
                           const struct vthread_walk *walk)
{
    uint32_t unknown = stack_table_placeholder(samples->config.stacks, NO_STACK_SIGNAL_UNANSWERED);
    sample->snapshot = classify_thread(walk->thread, unknown, JVM_RUNNABLE, 0);
    bool has_signal = signal_slots_check_signal();
    const struct jvm_request_witnesses *witnesses = NULL;
    if (samples->requests)
        witnesses = vthread_requests_read(samples->requests, walk->thread, walk->walked_ns).witnesses;
    if (has_signal)
        sample->slot = signal_request(walk->thread, walk->stack, NULL, witnesses);
    if (samples->requests)
        tag_sample(samples->requests, sample, walk);
}

/* A virtual thread has no fingerprint, so only another walk shows whether it has moved. The stack is
 * STACK_ROOT if that fails. */
static struct thread_snapshot walk_again(struct stack_table *stacks, const struct vthread_walk *walk)
{
    struct jvm_thread thread = *walk->thread;
    if (jvm_walk_remote(&thread, NULL, walk->stack, walk->fingerprint) != JVM_STACK)
        return (struct thread_snapshot){.stack = STACK_ROOT};
    return snapshot_of_walk(stacks, &thread, JVM_STACK, walk->stack);
}

/* The first walk came before we had the sampler lock. If the thread has moved since, the sample takes its new
 * stack, unless that would need a peer or an owner. False if it has moved. */
static bool tag_walked_sample(struct vthread_samples *samples, struct vthread_sample *sample,
                              const struct vthread_walk *walk)
{
    enum { ATTEMPTS = 2 };
    int64_t walked_ns = walk->walked_ns;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (thread_snapshot_is_idle(sample->snapshot)) {
            vthread_requests_note_idle(samples->requests, walk->thread, sample->snapshot.stack);
            return attempt == 0;
        }
        struct thread_snapshot now = sample->snapshot;
        struct vthread_reading reading = vthread_requests_read(samples->requests, walk->thread, walked_ns);
        if (reading.needs_check) {
            walked_ns = monotonic_ns();
            now = walk_again(samples->config.stacks, walk);
        }
        if (now.stack == sample->snapshot.stack &&
            (!reading.needs_check || jvm_request_witnesses_hold(reading.witnesses))) {
            tag_sample(samples->requests, sample, walk);
            return attempt == 0;
        }
        if (now.stack == STACK_ROOT || sample->lock || now.contention || now.state == STATE_IO)
            break;
        sample->snapshot = now;
    }
    return false;
}

/* False if the thread has moved since its walk, as it may while we wait for the sampler lock. What it waits
 * for now would then belong to another stack. */
static bool add_chain(const struct sampler_config *config, struct vthread_sample *sample,
                      const struct vthread_walk *walk)
{
    struct jvm_lock lock;
    if (jvm_lock_awaited(walk->thread, jvm_wait_of(sample->snapshot.contention), &lock) != JVM_FOUND)
        return true;
    if (walk_again(config->stacks, walk).stack != sample->snapshot.stack)
        return false;
    sample->lock = lock_chain_retain(
        lock_owners_find(config->owners, walk->thread, sample->pool, sample->snapshot.stack, &lock, NULL));
    /* No state is kept for a virtual thread, so the search for deadlocks begins at the locks that samples
     * find. */
    if (config->sink.add_virtual_waiter)
        config->sink.add_virtual_waiter(config->sink.context, &lock, walk->matches);
    return true;
}

static struct thread_snapshot snapshot_with_peer(const struct sampler_config *config,
                                                 const struct vthread_walk *walk)
{
    struct thread_snapshot snapshot =
        snapshot_of_walk(config->stacks, walk->thread, walk->outcome, walk->stack);
    if (walk->peer && snapshot.idleness != IDLE_BY_RULE)
        peers_add_result(config->peers, config->texts, walk->peer_result, walk->peer, &snapshot);
    return snapshot;
}

/* Whether a thread like this one could stay unseen for the seconds that it takes to be stuck. */
static bool is_rarely_picked(const struct sampler_config *config, const struct vthread_walk *walk)
{
    return walk->weight > 1 && walk->weight * (double)config->schedule.interval_ns > 0.5 * NS_PER_S;
}

bool vthread_samples_add(struct vthread_samples *samples, const struct vthread_walk *walk)
{
    const struct sampler_config *config = &samples->config;
    samples->remainder += walk->weight * (double)samples->pass.length;
    uint64_t ticks = (uint64_t)samples->remainder;
    samples->remainder -= (double)ticks;

    /* A carrier cannot run before it has handled a pending signal, so that result will hold for this pass. */
    struct vthread_sample *sample = NULL;
    if (walk->outcome == JVM_RUNNING)
        sample = find_unanswered(samples, walk->thread->id);
    if (sample) {
        sample->ticks += ticks;
        sample->when.length += samples->pass.length;
        return false;
    }
    if (ticks == 0)
        return false;
    sample = oom_check(malloc(sizeof *sample));
    if (!sample)
        return false;
    *sample = (struct vthread_sample){
        .next = samples->list,
        .matches = walk->matches,
        .request = UNTAGGED,
        .carrier = walk->thread->id,
        .when = samples->pass,
        .ticks = ticks,
    };
    samples->list = sample;
    sample->pool = label_texts_intern(config->texts, walk->pool);
    sample->name = label_texts_intern(config->texts, walk->name);
    if (walk->outcome == JVM_RUNNING) {
        signal_carrier(samples, sample, walk);
        return false;
    }
    sample->snapshot = snapshot_with_peer(config, walk);
    bool has_moved = sample->snapshot.contention && config->owners && !add_chain(config, sample, walk);
    if (samples->requests && !tag_walked_sample(samples, sample, walk))
        has_moved = true;
    return walk->outcome == JVM_STACK && !has_moved &&
           watched_threads_want(&samples->watched, walk->thread->virtual.serial, sample->pool,
                                sample->snapshot, is_rarely_picked(config, walk));
}

bool vthread_samples_watch(struct vthread_samples *samples, const struct vthread_walk *walk,
                           struct jvm_virtual_watch *watch)
{
    const struct sampler_config *config = &samples->config;
    struct watched_thread thread = {
        .serial = walk->thread->virtual.serial,
        .snapshot = snapshot_with_peer(config, walk),
        .name = label_texts_intern(config->texts, walk->name),
        .pool = label_texts_intern(config->texts, walk->pool),
        .matches = walk->matches,
        .has_others = is_rarely_picked(config, walk),
        /* A late pass has found it only now. */
        .first_tick = samples->pass.first_tick ? samples->pass.first_tick + samples->pass.length - 1 : 0,
        .watch = watch,
    };
    if (!watched_threads_want(&samples->watched, thread.serial, thread.pool, thread.snapshot,
                              is_rarely_picked(config, walk)))
        return false;
    thread.frames = wait_frames_of(stack_table_tree(config->stacks), thread.snapshot.stack);
    watched_threads_add(&samples->watched, &thread);
    return true;
}

struct watched_threads *vthread_samples_watched(struct vthread_samples *samples)
{
    return &samples->watched;
}

void vthread_samples_report(const struct vthread_samples *samples, uint64_t tick,
                            const struct batch_sink *sink)
{
    if (!samples)
        return;
    for (const struct vthread_sample *sample = samples->list; sample; sample = sample->next)
        emit(samples, sample, /* is_final: */ false, sink);
    if (sink->add_request)
        vthread_requests_report(samples->requests, tick, sink);
}

void vthread_samples_remap(struct vthread_samples *samples, struct compaction *compaction)
{
    if (!samples)
        return;
    for (struct vthread_sample *sample = samples->list; sample; sample = sample->next) {
        compaction_remap_text(compaction, &sample->name);
        compaction_remap_text(compaction, &sample->pool);
        compaction_remap_text(compaction, &sample->snapshot.peer);
        compaction_remap_stack(compaction, &sample->snapshot.stack);
        compaction_remap_text(compaction, &sample->request.endpoint);
        compaction_remap_text(compaction, &sample->request.context);
        lock_chain_remap(sample->lock, compaction);
    }
    watched_threads_remap(&samples->watched, compaction);
    vthread_requests_remap(samples->requests, compaction);
}

void vthread_samples_check_requests(struct vthread_samples *samples)
{
    if (!samples->requests && samples->config.requests) {
        struct vthread_requests *requests =
            oom_check(vthread_requests_new(samples->config.requests, &samples->config.sink));
        sampler_lock_acquire();
        samples->requests = requests;
        sampler_lock_release();
    }
    if (samples->requests)
        vthread_requests_begin_pass(samples->requests, samples->pass);
}

void vthread_samples_hold_thread(struct vthread_samples *samples)
{
    if (samples->requests)
        vthread_requests_hold_thread(samples->requests);
}

void vthread_samples_end_requests(struct vthread_samples *samples)
{
    vthread_requests_free(samples->requests);
    samples->requests = NULL;
}
