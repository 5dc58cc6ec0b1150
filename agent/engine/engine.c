#include "agent/engine/engine.h"

#include <stdlib.h>

#include "agent/engine/executor_watch.h"
#include "agent/engine/pass.h"
#include "agent/sample/sampler_lock.h"
#include "agent/sample/signal_slot.h"
#include "base/clock.h"
#include "base/memory/allocator.h"
#include "base/minmax.h"
#include "base/oom.h"
#include "filter/call_patterns.h"

#define MIN_STACK_TABLE_LIMIT_BYTES ((size_t)4 << 20)

static bool create_tables(struct engine *engine, const struct options *options, struct error *err)
{
    engine->executors = executor_watch_new(engine);
    if (!engine->executors || !label_texts_init(&engine->texts))
        return fail(err, "out of memory");
    engine->threads = thread_set_new(options->group, err);
    if (!engine->threads)
        return false;
    engine->idle_rules = call_patterns_new("idle", options->idle, options->idle_count, err);
    if (!engine->idle_rules)
        return false;
    struct idle_test idle = {.context = engine->idle_rules,
                             .may_end_in = call_patterns_may_end_in,
                             .match = call_patterns_match,
                             .no_inference = !options->infer};
    engine->stacks = stack_table_new(MIN_STACK_TABLE_LIMIT_BYTES, options->depth, &idle, err);
    if (!engine->stacks)
        return false;
    engine->requests = request_tracker_new(options->context, options->context_count, engine->stacks,
                                           &engine->texts, &engine->schedule);
    if (!engine->requests)
        return fail(err, "out of memory");
    return true;
}

struct engine *engine_new(const struct options *options, struct error *err)
{
    struct engine *engine = malloc(sizeof *engine);
    if (!engine) {
        fail(err, "out of memory");
        return NULL;
    }
    *engine = (struct engine){
        .options_hash = options_hash_of_sampling(options),
        .wants_native = options->native,
        .wants_owners = options->owners,
        .wants_virtual = options->virtual,
        .schedule = {.interval_ns = options->interval_ns, .end_ns = INT64_MAX},
        .earlier_ooms = oom_count(),
        .peers.names = peer_names_empty(),
    };
    if (!create_tables(engine, options, err)) {
        engine_free(engine);
        return NULL;
    }
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    timer_thread_free(engine->timer);
    vthread_timer_free(engine->vthread_timer);
    sampler_lock_acquire(); /* for the signal slots, which all engines share */
    vthread_samples_free(engine->vthread_samples);
    lock_owners_free(engine->vthread_owners);
    hang_watch_free(engine->hangs);
    sampler_free(engine->sampler);
    lock_owners_free(engine->owners);
    signal_slots_close();
    sampler_lock_release();
    executor_watch_free(engine->executors);
    request_tracker_free(engine->requests);
    stack_table_free(engine->stacks);
    label_texts_clear(&engine->texts);
    peer_names_clear(&engine->peers.names);
    call_patterns_free(engine->idle_rules);
    thread_set_free(engine->threads);
    free(engine);
    allocator_trim();
}

bool engine_suits(const struct engine *engine, const struct options *options)
{
    sampler_lock_acquire();
    bool has_failed = engine->has_failed || vthread_timer_has_failed(engine->vthread_timer);
    sampler_lock_release();
    return !has_failed && engine->options_hash == options_hash_of_sampling(options);
}

/* Fills in the config for one sampler, and gives it its own lock_owners in *owners. False if memory is short.
 */
static bool configure_sampler(struct engine *engine, struct sampler_config *config,
                              struct lock_owners **owners)
{
    if (engine->wants_owners) {
        *owners = lock_owners_new(engine->stacks, &engine->texts, engine->threads, &engine->peers);
        if (!*owners)
            return false;
    }
    *config = (struct sampler_config){
        .schedule = engine->schedule,
        .native = engine->wants_native,
        .stacks = engine->stacks,
        .texts = &engine->texts,
        .peers = &engine->peers,
        .owners = *owners,
        .requests = jvm_can_walk_stacks() ? engine->requests : NULL,
        .sink = engine_sink(engine),
    };
    return true;
}

static bool create_platform_sampler(struct engine *engine, struct error *err)
{
    struct sampler_config config;
    if (!configure_sampler(engine, &config, &engine->owners))
        return fail(err, "out of memory");
    engine->sampler = sampler_new(&config, err);
    if (!engine->sampler)
        return false;
    engine->hangs = hang_watch_new(&(struct hang_watch_config){
        .schedule = engine->schedule,
        .follows_owners = engine->wants_owners,
        .stacks = engine->stacks,
        .texts = &engine->texts,
        .threads = engine->threads,
        .sampler = engine->sampler,
    });
    if (!engine->hangs)
        return fail(err, "out of memory");
    return true;
}

/* False if memory is short. */
static bool create_vthread_sampler(struct engine *engine)
{
    struct sampler_config config;
    if (!configure_sampler(engine, &config, &engine->vthread_owners))
        return false;
    engine->vthread_samples = vthread_samples_new(&config);
    if (!engine->vthread_samples)
        return false;
    hang_watch_set_virtual(engine->hangs, vthread_samples_watched(engine->vthread_samples));
    engine->vthread_timer = vthread_timer_new(&config, engine->threads, engine->vthread_samples);
    return engine->vthread_timer != NULL;
}

static void poll_requests(void *engine)
{
    if (jvm_can_walk_stacks())
        jvm_requests_poll(((struct engine *)engine)->requests->jvm);
}

void engine_poll_requests(struct engine *engine, jvm_caller *call_jvm)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns < engine->next_request_poll_ns)
        return;
    engine->next_request_poll_ns = now_ns + 50 * NS_PER_MS;
    call_jvm(poll_requests, engine);
}

bool engine_start(struct engine *engine, struct error *err)
{
    poll_requests(engine);
    engine->schedule.start_ns = monotonic_ns();
    engine->schedule.seed =
        hash_word((uint64_t)engine->schedule.start_ns, (uint64_t)clock_ns(CLOCK_REALTIME));
    pause_tracker_init(&engine->pauses, &engine->schedule);
    if (!create_platform_sampler(engine, err))
        return false;
    if (engine->wants_virtual && !create_vthread_sampler(engine))
        return fail(err, "out of memory");
    sampler_set_end(engine->sampler, 0); /* until an aggregator is attached */
    vthread_timer_count(engine->vthread_timer);
    struct timer_task task = engine_timer_task(engine);
    engine->timer = timer_thread_start(&task, err);
    return engine->timer != NULL;
}

void engine_stop(struct engine *engine)
{
    vthread_timer_stop(engine->vthread_timer);
}

void engine_count_virtual_threads(struct engine *engine)
{
    vthread_timer_count(engine->vthread_timer);
}

struct thread_set *engine_threads(const struct engine *engine)
{
    return engine->threads;
}

const struct tick_schedule *engine_schedule(const struct engine *engine)
{
    return &engine->schedule;
}

struct executor_watch *engine_executors(const struct engine *engine)
{
    return engine->executors;
}

bool engine_wants_native(const struct engine *engine)
{
    return engine->wants_native;
}

bool engine_has_failed(const struct engine *engine)
{
    return engine->has_failed;
}

uint64_t engine_lock(struct engine *engine)
{
    sampler_lock_acquire();
    engine_run_pass(engine);
    return sampler_stats(engine->sampler).ticks;
}

/* The time of the last tick that any aggregator wants. */
static int64_t sampling_end_ns(const struct engine *engine)
{
    uint64_t end_tick = 0;
    for (const struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        end_tick = max_u64(end_tick, aggregator->end_tick);
    if (end_tick == 0)
        return 0;
    if (end_tick == UINT64_MAX)
        return INT64_MAX;
    return tick_time_ns(&engine->schedule, end_tick - 1);
}

void engine_unlock(struct engine *engine)
{
    /* The sampler knows its end, so that it stops on time even if the service thread is held up. */
    sampler_set_end(engine->sampler, sampling_end_ns(engine));
    sampler_lock_release();
    timer_thread_wake(engine->timer);
}

void engine_flush(struct engine *engine, uint64_t tick)
{
    const struct timespec poll_interval = timespec_of(NS_PER_MS / 2);
    const int64_t gc_timeout_ns = 3 * NS_PER_S;        /* a GC pause stops the pass over virtual threads */
    const int64_t signal_timeout_ns = 100 * NS_PER_MS; /* a signalled thread must first get a CPU */
    int64_t deadline_ns = monotonic_ns() + gc_timeout_ns;
    for (;;) {
        sampler_lock_acquire();
        engine_run_pass(engine);
        uint64_t final_ticks =
            min_u64(vthread_timer_flush(engine->vthread_timer), sampler_final_ticks(engine->sampler));
        bool all_signals_sent = vthread_timer_stats(engine->vthread_timer).done_ticks >= tick;
        if (all_signals_sent)
            deadline_ns = earlier_of(deadline_ns, monotonic_ns() + signal_timeout_ns);
        sampler_lock_release();
        if (final_ticks >= tick || engine->has_failed || monotonic_ns() > deadline_ns)
            return;
        nanosleep(&poll_interval, NULL);
    }
}

void engine_raise_limit(struct engine *engine, size_t memlimit_bytes)
{
    uint64_t tick = engine_lock(engine);
    engine->policy.memlimit_bytes = max_u64(engine->policy.memlimit_bytes, memlimit_bytes);
    size_t old_limit_bytes = stack_table_limit(engine->stacks);
    stack_table_raise_limit(engine->stacks, memlimit_bytes / 2);
    bool retries = stack_table_limit(engine->stacks) > old_limit_bytes &&
                   stack_table_bytes(engine->stacks) > old_limit_bytes / 2;
    if (retries) {
        stack_table_clear_cache(engine->stacks);
        sampler_retry_overflow(engine->sampler);
    }
    engine_unlock(engine);
    /* A late pass gives its missed ticks to the stacks that it last saw. Wait for the retry, or the new
     * recording's first ticks could go to STACK_OVERFLOW. */
    if (retries)
        engine_flush(engine, tick + 1);
}

static void set_tables(struct engine *engine, struct aggregator *aggregator)
{
    aggregator->stacks = stack_table_tree(engine->stacks);
    aggregator->texts = &engine->texts;
}

void engine_attach(struct engine *engine, struct aggregator *aggregator)
{
    set_tables(engine, aggregator);
    aggregator->next = engine->aggregators;
    engine->aggregators = aggregator;
}

void engine_detach(struct engine *engine, struct aggregator *aggregator)
{
    struct aggregator **link = &engine->aggregators;
    while (*link != aggregator)
        link = &(*link)->next;
    *link = aggregator->next;
    engine_snapshot(engine, aggregator);
}

static void report_open_batches(const struct engine *engine, const struct batch_sink *sink)
{
    sampler_report(engine->sampler, sink);
    vthread_samples_report(engine->vthread_samples, sampler_stats(engine->sampler).ticks, sink);
}

static void add_to_aggregator(void *aggregator, const struct sample_batch *batch)
{
    aggregator_add_batch(aggregator, batch);
}

static void add_request_to_aggregator(void *aggregator, const struct request_report *report)
{
    aggregator_add_request(aggregator, report);
}

void engine_snapshot(struct engine *engine, struct aggregator *aggregator)
{
    set_tables(engine, aggregator);
    report_open_batches(engine, &(struct batch_sink){.context = aggregator,
                                                     .add_batch = add_to_aggregator,
                                                     .add_request = add_request_to_aggregator});
    pause_tracker_report_open(&engine->pauses, aggregator);
    engine_report_hangs(engine, aggregator, /* is_final: */ true);
    aggregator_clear_cache(aggregator);
}

struct batch_counter {
    const struct aggregator *aggregator;
    struct profile_totals *totals;
};

static void count_batch(void *context, const struct sample_batch *batch)
{
    const struct batch_counter *counter = context;
    aggregator_count_batch(counter->aggregator, batch, counter->totals);
}

void engine_count_open_batches(struct engine *engine, const struct aggregator *aggregator,
                               struct profile_totals *totals)
{
    struct batch_counter counter = {.aggregator = aggregator, .totals = totals};
    report_open_batches(engine, &(struct batch_sink){.context = &counter, .add_batch = count_batch});
}

void engine_drop_old_stacks(struct engine *engine)
{
    if (stacks_are_mostly_unused(&engine->policy, engine->stacks))
        engine_compact_stacks(engine);
}

size_t engine_growth_bytes(const struct engine *engine)
{
    return growth_until_compaction(&engine->policy, engine->stacks, &engine->texts);
}

struct engine_size engine_size(const struct engine *engine)
{
    return (struct engine_size){.threads = sampler_stats(engine->sampler).threads,
                                .stack_bytes = engine->policy.live_stack_bytes};
}

struct engine_stats engine_stats(const struct engine *engine)
{
    struct engine_stats stats = {
        .sampler = sampler_stats(engine->sampler),
        .vthreads = vthread_timer_stats(engine->vthread_timer),
        .peers = engine->peers.stats,
        .cpu_ns = timer_thread_cpu_ns(engine->timer),
        .signal = signal_slots_check_signal(),
        .earlier_ooms = engine->earlier_ooms,
        .unreadable_requests = jvm_requests_unreadable(engine->requests->jvm),
        .matched_idle_rules = stack_table_matched_rules(engine->stacks),
    };
    snprintf(stats.unreadable_queue, sizeof stats.unreadable_queue, "%s",
             executor_watch_unreadable(engine->executors));
    lock_owners_add_stats(engine->owners, &stats.owners);
    lock_owners_add_stats(engine->vthread_owners, &stats.owners);
    return stats;
}
