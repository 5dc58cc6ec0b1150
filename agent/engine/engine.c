#include "agent/engine/engine.h"

#include <stdlib.h>

#include "agent/platform/timer_thread.h"
#include "agent/sample/sampler_lock.h"
#include "agent/sample/signal_slot.h"
#include "base/clock.h"
#include "base/memory/allocator.h"
#include "base/minmax.h"
#include "base/oom.h"
#include "filter/frame_filter.h"

/* The call tree needs only the stacks that threads are in now. The others stay for a while, so that they need
 * not be named again, and are dropped when they take a sixteenth of memlimit. That slack is overhead for all
 * recordings, so one with a huge memlimit must not raise it much. */
#define MIN_SLACK_BYTES ((size_t)256 << 10)
#define MAX_SLACK_BYTES ((size_t)4 << 20)
#define MIN_TREE_LIMIT_BYTES ((size_t)4 << 20)

struct engine {
    uint64_t settings; /* their hash */
    bool native, owners, virtual;
    struct tick_schedule schedule;
    struct thread_set *threads;
    struct frame_filter *idle;
    struct timer_thread *ticker;
    uint64_t earlier_ooms;
    /* The rest is for whoever has the turn. */
    struct profile *tree; /* has stacks, and no ticks */
    size_t compact_bytes; /* that it held after it was last compacted */
    size_t slack_bytes;
    int64_t next_retry_ns; /* for compacting a tree that stays nearly full */
    struct stack_table *stacks;
    struct sampler *sampler;
    struct vthread_timer *vthread_timer; /* NULL if virtual threads are not wanted */
    struct aggregator *aggregators;
};

struct engine *engine_new(const struct options *options, struct error *err)
{
    struct engine *engine = malloc(sizeof *engine);
    if (!engine) {
        fail(err, "out of memory");
        return NULL;
    }
    *engine = (struct engine){options_hash_of_sampling(options),
                              options->native,
                              options->owners,
                              options->virtual,
                              .schedule = {.interval_ns = options->interval_ns, .end_ns = INT64_MAX},
                              .earlier_ooms = oom_count(),
                              .slack_bytes = MIN_SLACK_BYTES};
    if ((engine->threads = thread_set_new(options->group, err)) &&
        (engine->idle = frame_filter_new("idle", options->idle, options->idle_count, err)) &&
        (engine->tree = profile_new(MIN_TREE_LIMIT_BYTES, err)) &&
        (engine->stacks = stack_table_new(engine->tree, options->depth,
                                          &(struct idle_test){engine->idle, frame_filter_matches}, err)))
        return engine;
    engine_free(engine);
    return NULL;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    timer_thread_free(engine->ticker);
    vthread_timer_free(engine->vthread_timer);
    sampler_lock_acquire();
    sampler_free(engine->sampler);
    signal_slots_close();
    sampler_lock_release();
    stack_table_free(engine->stacks);
    profile_free(engine->tree);
    frame_filter_free(engine->idle);
    thread_set_free(engine->threads);
    free(engine);
    allocator_trim();
}

bool engine_suits(const struct engine *engine, const struct options *options)
{
    sampler_lock_acquire();
    bool is_sound = !engine_has_failed(engine) && !vthread_timer_has_failed(engine->vthread_timer);
    sampler_lock_release();
    return is_sound && engine->settings == options_hash_of_sampling(options);
}

static void take_span(void *engine, const struct sample_batch *span)
{
    for (struct aggregator *aggregator = ((struct engine *)engine)->aggregators; aggregator;
         aggregator = aggregator->next)
        aggregator_take(aggregator, span);
}

static void take_home(void *engine, const char *pool, const char *home)
{
    for (struct aggregator *aggregator = ((struct engine *)engine)->aggregators; aggregator;
         aggregator = aggregator->next)
        profile_set_home(aggregator->profile, pool, home);
}

static void take_cpu(void *context, filter_bits matches, const char *home, const struct jvm_cpu_times *more)
{
    const struct engine *engine = context;
    uint64_t tick = sampler_stats(engine->sampler).ticks;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        if (matches & aggregator->filter && tick >= aggregator_start_tick(aggregator) &&
            tick < aggregator->end_tick)
            profile_add_cpu(aggregator->profile, home, more->ran_ns, more->queued_ns);
}

static size_t compaction_threshold(const struct engine *engine)
{
    return engine->compact_bytes + max_u64(engine->slack_bytes, engine->compact_bytes / 2);
}

/* A tree that is nearly full of stacks in use is tried again now and then, since they may have gone out of
 * use. */
static bool needs_compacting(const struct engine *engine)
{
    size_t bytes = profile_totals(engine->tree).bytes;
    if (bytes > compaction_threshold(engine))
        return true;
    return bytes > profile_limit(engine->tree) / 2 && monotonic_ns() > engine->next_retry_ns;
}

/* Moves the stacks that threads are in to a new tree, and frees the old one. */
static void compact_tree(struct engine *engine)
{
    const int64_t time_part = 100;
    struct stack_compaction move;
    int64_t start_ns = monotonic_ns();
    if (!stack_table_begin_move(engine->stacks, &move))
        return;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        aggregator_clear_cache(aggregator);
    sampler_move(engine->sampler, &move);
    vthread_timer_move(engine->vthread_timer, &move);
    stack_table_end_move(engine->stacks, &move);
    engine->compact_bytes = profile_totals(engine->tree).bytes;
    engine->next_retry_ns = start_ns + NS_PER_S + (monotonic_ns() - start_ns) * time_part;
    sampler_retry_overflow(engine->sampler);
}

/* The ticker compacts the tree, since the keeper may be busy for seconds with writing a file. */
static void after_pass(void *context)
{
    struct engine *engine = context;
    if (needs_compacting(engine))
        compact_tree(engine);
    if (engine->aggregators)
        vthread_timer_after_pass(engine->vthread_timer);
    if (!engine->vthread_timer || vthread_timer_has_failed(engine->vthread_timer))
        sampler_charge_carriers(engine->sampler);
}

bool engine_start(struct engine *engine, struct error *err)
{
    engine->schedule.start_ns = monotonic_ns();
    engine->schedule.seed =
        hash_word((uint64_t)engine->schedule.start_ns, (uint64_t)clock_ns(CLOCK_REALTIME));
    struct sampler_setup setup = {engine->schedule,
                                  engine->native,
                                  engine->stacks,
                                  engine->owners ? engine->threads : NULL,
                                  {engine, take_span, take_home, take_cpu}};
    if (!(engine->sampler = sampler_new(&setup, err)) ||
        (engine->virtual && !(engine->vthread_timer = vthread_timer_new(&setup, engine->threads, err))))
        return false;
    sampler_end(engine->sampler, 0); /* until there is a ledger */
    vthread_timer_count(engine->vthread_timer);
    engine->ticker = timer_thread_start(engine->sampler, engine->threads,
                                        &(struct timer_thread_hook){engine, after_pass}, err);
    return engine->ticker != NULL;
}

void engine_stop(struct engine *engine)
{
    vthread_timer_stop(engine->vthread_timer);
}

struct thread_set *engine_threads(const struct engine *engine)
{
    return engine->threads;
}

bool engine_wants_native(const struct engine *engine)
{
    return engine->native;
}

bool engine_has_failed(const struct engine *engine)
{
    return engine->ticker && timer_thread_failed(engine->ticker);
}

void engine_count_virtual_threads(struct engine *engine)
{
    vthread_timer_count(engine->vthread_timer);
}

const struct tick_schedule *engine_schedule(const struct engine *engine)
{
    return &engine->schedule;
}

uint64_t engine_lock(struct engine *engine)
{
    timer_thread_pause(engine->ticker);
    return sampler_stats(engine->sampler).ticks;
}

/* So that sampling ends on time even if nobody comes to end it. */
void engine_unlock(struct engine *engine)
{
    uint64_t end_tick = 0;
    for (const struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        end_tick = aggregator->end_tick > end_tick ? aggregator->end_tick : end_tick;
    sampler_end(engine->sampler, end_tick == 0            ? 0
                                 : end_tick == UINT64_MAX ? INT64_MAX
                                                          : tick_time_ns(&engine->schedule, end_tick - 1));
    timer_thread_resume(engine->ticker);
}

void engine_flush(struct engine *engine, uint64_t tick)
{
    const struct timespec nap = timespec_of(NS_PER_MS / 2);
    const int64_t answer_ns = 100 * NS_PER_MS; /* for a signalled thread to get a CPU */
    const int64_t vthread_sampler_ns =
        3 * NS_PER_S; /* for a collector's pause, in which the survey stands still */
    int64_t latest_ns = monotonic_ns() + vthread_sampler_ns;
    int64_t deadline_ns = latest_ns;
    for (;;) {
        engine_lock(engine);
        bool settled = vthread_timer_settle(engine->vthread_timer) >= tick &&
                       sampler_settled_ticks(engine->sampler) >= tick;
        if (vthread_timer_facts(engine->vthread_timer).done_ticks >=
            tick) /* so all the signals have been sent */
            deadline_ns = earlier_of(deadline_ns, monotonic_ns() + answer_ns);
        sampler_lock_release();
        if (settled || engine_has_failed(engine) || monotonic_ns() > deadline_ns)
            return;
        nanosleep(&nap, NULL);
    }
}

void engine_raise_limit(struct engine *engine, size_t memlimit_bytes)
{
    uint64_t tick = engine_lock(engine);
    engine->slack_bytes = max_u64(engine->slack_bytes, min_u64(memlimit_bytes / 16, MAX_SLACK_BYTES));
    size_t before_bytes = profile_limit(engine->tree);
    profile_set_limit(engine->tree, max_u64(before_bytes, memlimit_bytes / 2));
    bool retries =
        profile_limit(engine->tree) > before_bytes && profile_totals(engine->tree).bytes > before_bytes / 2;
    if (retries) {
        stack_table_forget(engine->stacks);
        sampler_retry_overflow(engine->sampler);
    }
    engine_unlock(engine);
    /* A late pass gives its missed ticks to the stacks that it last saw, so these must be the whole ones. */
    if (retries)
        engine_flush(engine, tick + 1);
}

void engine_drop_old_stacks(struct engine *engine)
{
    if (profile_totals(engine->tree).bytes > 2 * engine->compact_bytes + MIN_SLACK_BYTES / 2)
        compact_tree(engine);
}

size_t engine_growth_bytes(const struct engine *engine)
{
    size_t most_bytes = compaction_threshold(engine);
    size_t tree_growth = most_bytes - min_u64(profile_totals(engine->tree).bytes, most_bytes);
    /* Grafts keep an id for each node, and a compaction builds a second tree. */
    return tree_growth + most_bytes / 3 + engine->compact_bytes + stack_table_growth_bytes(engine->stacks);
}

struct engine_size engine_size(const struct engine *engine)
{
    return (struct engine_size){sampler_stats(engine->sampler).threads, engine->compact_bytes};
}

void engine_attach(struct engine *engine, struct aggregator *aggregator)
{
    aggregator->source = engine->tree;
    aggregator->next = engine->aggregators;
    engine->aggregators = aggregator;
}

void engine_snapshot(struct engine *engine, struct aggregator *aggregator)
{
    struct batch_sink sink = {aggregator, .take = aggregator_take};
    aggregator->source = engine->tree;
    sampler_report(engine->sampler, &sink);
    vthread_timer_report(engine->vthread_timer, &sink);
    aggregator_clear_cache(aggregator);
}

struct span_count {
    const struct aggregator *aggregator;
    struct profile_totals *totals;
};

static void count_span(void *context, const struct sample_batch *span)
{
    const struct span_count *count = context;
    aggregator_count(count->aggregator, span, count->totals);
}

void engine_count_open_batches(struct engine *engine, const struct aggregator *aggregator,
                               struct profile_totals *totals)
{
    struct batch_sink sink = {&(struct span_count){aggregator, totals}, .take = count_span};
    sampler_report(engine->sampler, &sink);
    vthread_timer_report(engine->vthread_timer, &sink);
}

void engine_detach(struct engine *engine, struct aggregator *aggregator)
{
    struct aggregator **link = &engine->aggregators;
    while (*link != aggregator)
        link = &(*link)->next;
    *link = aggregator->next;
    engine_snapshot(engine, aggregator);
}

struct engine_stats engine_stats(const struct engine *engine)
{
    struct engine_stats stats = {
        .sampler = sampler_stats(engine->sampler),
        .vthreads = vthread_timer_facts(engine->vthread_timer),
        .cpu_ns = timer_thread_cpu_ns(engine->ticker),
        .signal = signal_slots_check_signal(),
        .earlier_ooms = engine->earlier_ooms,
    };
    stats.owners.lookups = stats.sampler.owners.lookups + stats.vthreads.owners.lookups;
    stats.owners.skipped = stats.sampler.owners.skipped + stats.vthreads.owners.skipped;
    return stats;
}
