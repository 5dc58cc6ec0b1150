#include "agent/vthread/sampler.h"

#include <errno.h>
#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "base/clock.h"
#include "base/oom.h"

enum {
    /* A sample takes about 5 us, and reading a thread's name about 1 us. */
    SAMPLES_PER_S = 4000,
    NAMES_PER_SAMPLE = 4,
    MIN_SAMPLES = 16,   /* for each tick */
    MAX_SAMPLES = 1024, /* in a pass */
    CPU_DIVISOR = 3,    /* sampling takes a third of a core at most */
    ATTEMPTS = 4,
};

/* One traversal of the virtual threads, and what it has counted. */
struct vthread_pass {
    struct vthread_sampler *sampler;
    bool takes_samples;
    bool counts_pools;
    /* Unmounted threads, by their weights: */
    double total;
    double matching;
    double matching_by_filter[MAX_FILTERS];
    struct virtual_thread_counts mounted; /* its pools count the unmounted threads too */
};

bool vthread_sampler_init(struct vthread_sampler *sampler, const struct sampler_config *config,
                          struct thread_set *threads, struct vthread_samples *samples)
{
    *sampler = (struct vthread_sampler){
        .threads = threads,
        .samples = samples,
        .interval_ns = config->schedule.interval_ns,
        .finds_owners = config->owners != NULL,
    };
    return stack_table_new_buffers(config->stacks, &sampler->stack, &sampler->fingerprint);
}

void vthread_sampler_clear(struct vthread_sampler *sampler)
{
    if (sampler->samples) {
        watched_threads_clear(vthread_samples_watched(sampler->samples));
        vthread_samples_end_requests(sampler->samples);
    }
    free(sampler->stack.frames);
    free(sampler->fingerprint.words);
}

/* A thread that was selected must be counted, even if it has since been mounted or unmounted, or has moved
 * and then ended. Dropping it would lose the time of threads that switch often. The result is JVM_SWITCHING
 * if that leaves us without a stack. */
static enum jvm_walk_result walk_virtual_thread(struct vthread_sampler *sampler, struct jvm_thread *thread,
                                                bool was_mounted)
{
    bool has_moved = false;
    for (int attempt = 1;; attempt++) {
        if (was_mounted && !thread->id)
            return JVM_SWITCHING;
        enum jvm_walk_result outcome = jvm_walk_remote(thread, NULL, &sampler->stack, &sampler->fingerprint);
        if (outcome == JVM_ENDED && has_moved)
            return JVM_SWITCHING;
        if (outcome != JVM_MOVED && outcome != JVM_IN_GC)
            return outcome;
        if (outcome == JVM_MOVED)
            has_moved = true;
        if (attempt == ATTEMPTS && outcome == JVM_MOVED && thread->id)
            return JVM_RUNNING; /* it keeps moving on its carrier, so only a signal can get its stack */
        if (attempt == ATTEMPTS || !jvm_virtual_find_again(thread))
            return outcome == JVM_IN_GC ? JVM_IN_GC : JVM_SWITCHING;
    }
}

/* Not under the sampler lock, since short waits would end while we wait for that. */
static void find_peer(struct vthread_sampler *sampler, struct vthread_walk *walk, struct jvm_peer *peer)
{
    walk->peer = NULL;
    if (walk->outcome == JVM_STACK && jvm_waits_for_io(&sampler->stack)) {
        walk->peer = peer;
        walk->peer_result = jvm_peer_of_walk(walk->thread, &sampler->stack, &sampler->fingerprint, peer);
    }
}

/* The thread may have moved since its walk. So it is walked again, now that the watch would notice a move. */
static void watch_thread(struct vthread_sampler *sampler, struct jvm_thread *thread, struct vthread_walk walk,
                         struct jvm_peer *peer)
{
    bool was_polling = sampler->stack.is_polling;
    int32_t polled_fd = sampler->stack.polled_fd;
    struct jvm_virtual_watch *watch = jvm_virtual_watch_new(&sampler->stack);
    if (!watch)
        return;
    walk.outcome = jvm_walk_remote(thread, NULL, &sampler->stack, &sampler->fingerprint);
    bool has_same_socket =
        !was_polling || (sampler->stack.is_polling && sampler->stack.polled_fd == polled_fd);
    bool is_taken = false;
    if (walk.outcome == JVM_STACK && has_same_socket) {
        find_peer(sampler, &walk, peer);
        sampler_lock_acquire();
        is_taken = vthread_samples_watch(sampler->samples, &walk, watch);
        sampler_lock_release();
    }
    if (!is_taken)
        jvm_virtual_watch_free(watch);
}

static void sample_virtual_thread(struct vthread_sampler *sampler, struct jvm_thread *thread,
                                  const char *name, filter_bits matches, double weight, bool was_mounted)
{
    char *pool = oom_check(thread_set_pool_of(sampler->threads, name));
    if (!pool)
        return;
    int64_t walked_ns = monotonic_ns();
    enum jvm_walk_result outcome = walk_virtual_thread(sampler, thread, was_mounted);
    if (outcome == JVM_ENDED) {
        free(pool);
        return;
    }
    if (outcome == JVM_SWITCHING)
        sampler->stack.activity = JVM_RUNNABLE;
    if (sampler->finds_owners && outcome == JVM_STACK && sampler->stack.activity == JVM_MONITOR_ENTER)
        jvm_virtual_seek_owner(thread);
    if (weight > sampler->max_weight)
        sampler->max_weight = weight;
    struct vthread_walk walk = {
        .thread = thread,
        .name = name,
        .pool = pool,
        .matches = matches,
        .weight = weight,
        .chance = sampler->chance,
        .outcome = outcome,
        .stack = &sampler->stack,
        .fingerprint = &sampler->fingerprint,
        .walked_ns = walked_ns,
    };
    struct jvm_peer peer;
    find_peer(sampler, &walk, &peer);
    sampler_lock_acquire();
    bool should_watch = vthread_samples_add(sampler->samples, &walk);
    sampler_lock_release();
    if (should_watch)
        watch_thread(sampler, thread, walk, &peer);
    vthread_samples_hold_thread(sampler->samples);
    free(pool);
}

/* For the caller to free. NULL if the thread has ended or its name cannot be read. */
static char *read_name(struct jvm_thread *thread)
{
    errno = 0;
    char *name = jvm_virtual_name(thread);
    for (int attempt = 0; !name && attempt < ATTEMPTS; attempt++) {
        if (!jvm_virtual_find_again(thread))
            break;
        name = jvm_virtual_name(thread);
    }
    if (!name && errno == ENOMEM)
        oom_note();
    return name;
}

static void count_thread(struct vthread_pass *pass, filter_bits matches, double weight, bool is_mounted)
{
    if (is_mounted) {
        pass->mounted.total++;
    } else {
        pass->total += weight;
        if (matches)
            pass->matching += weight;
    }
    for (int slot = 0; matches >> slot; slot++) {
        if (!(matches >> slot & 1))
            continue;
        if (is_mounted)
            pass->mounted.matching[slot]++;
        else
            pass->matching_by_filter[slot] += weight;
    }
}

static void visit(void *context, struct jvm_thread *thread, double weight, bool is_mounted)
{
    struct vthread_pass *pass = context;
    struct thread_set *threads = pass->sampler->threads;
    char *name = read_name(thread);
    if (!name)
        return;
    filter_bits matches = thread_set_match(threads, name);
    count_thread(pass, matches, weight, is_mounted);
    if (pass->counts_pools)
        pool_counts_add(&pass->mounted.pools, thread_set_pool_of(threads, name), (size_t)(weight + 0.5));
    if (matches && pass->takes_samples)
        sample_virtual_thread(pass->sampler, thread, name, matches, weight, is_mounted);
    free(name);
}

/* A random selection gives a noisy count, so an estimate follows it slowly. But a sharp rise is taken at
 * once, since the estimate must bound the cost of the next pass. */
static void update_estimate(double *estimate, double counted, bool replaces)
{
    if (replaces || counted > 2 * *estimate)
        *estimate = counted;
    else
        *estimate += (counted - *estimate) / 16;
}

/* Visits each unmounted thread with this chance, and updates the estimates and the thread set's counts. */
static void traverse(struct vthread_sampler *sampler, double chance, bool takes_samples, uint64_t random)
{
    struct vthread_pass pass = {
        .sampler = sampler,
        .takes_samples = takes_samples,
        .counts_pools = thread_set_has_unmatched(sampler->threads),
    };
    jvm_virtual_select(&(struct jvm_visitor){.context = &pass, .visit = visit}, chance, random);

    bool replaces = !takes_samples || chance >= 1;
    update_estimate(&sampler->total, pass.total, replaces);
    update_estimate(&sampler->matching, pass.matching, replaces);
    struct virtual_thread_counts counts = pass.mounted;
    counts.total += (size_t)(sampler->total + 0.5);
    for (int slot = 0; slot < MAX_FILTERS; slot++) {
        update_estimate(&sampler->matching_by_filter[slot], pass.matching_by_filter[slot], replaces);
        counts.matching[slot] += (size_t)(sampler->matching_by_filter[slot] + 0.5);
    }
    thread_set_count_virtual(sampler->threads, &counts);
}

/* The chance with which `wanted` of `available` threads are selected. */
static double chance_for(double wanted, double available)
{
    return available > wanted ? wanted / available : 1;
}

void vthread_sampler_count(struct vthread_sampler *sampler, uint64_t random)
{
    /* A rough count first, so that the second one reads no more than about max_names names. */
    const double max_names = 10000;
    traverse(sampler, 1e-3, false, random);
    traverse(sampler, chance_for(max_names, sampler->total), false, ~random);
}

/* How many samples this pass should take. A late pass covers more ticks and takes their samples too;
 * otherwise a few threads would account for a whole GC pause. If samples are slow it takes fewer, or it would
 * make the next pass late as well. */
static double samples_due(struct vthread_sampler *sampler)
{
    int64_t now_ns = monotonic_ns();
    int64_t ticks = sampler->last_pass_ns ? (now_ns - sampler->last_pass_ns) / sampler->interval_ns : 1;
    if (ticks < 1)
        ticks = 1;
    sampler->last_pass_ns = now_ns;
    double per_tick = SAMPLES_PER_S * (double)sampler->interval_ns / NS_PER_S;
    if (per_tick < MIN_SAMPLES)
        per_tick = MIN_SAMPLES;
    double samples = per_tick * (double)ticks;
    double allowed_ns = (double)sampler->interval_ns * (double)ticks / CPU_DIVISOR;
    if (samples * sampler->sample_cost_ns > allowed_ns)
        samples = 1 + allowed_ns / sampler->sample_cost_ns;
    return samples > MAX_SAMPLES ? MAX_SAMPLES : samples;
}

void vthread_sampler_pass(struct vthread_sampler *sampler, uint64_t random)
{
    watched_threads_check(vthread_samples_watched(sampler->samples));
    vthread_samples_check_requests(sampler->samples);
    double samples = samples_due(sampler);
    /* What it would cost to select all threads, in samples. Each has its name read, even if it does not
     * match. */
    double full_cost = sampler->total / NAMES_PER_SAMPLE;
    if (full_cost < sampler->matching)
        full_cost = sampler->matching;
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->chance = chance_for(samples, full_cost);
    traverse(sampler, sampler->chance, true, random);
    double cost_ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / samples;
    sampler->sample_cost_ns += (cost_ns - sampler->sample_cost_ns) / 8;
}
