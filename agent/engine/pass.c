#include "agent/engine/pass.h"

#include "agent/sample/sampler_lock.h"
#include "base/clock.h"

static void add_batch(void *context, const struct sample_batch *batch)
{
    const struct engine *engine = context;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        aggregator_add_batch(aggregator, batch);
}

static void add_request(void *context, const struct request_report *report)
{
    const struct engine *engine = context;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        aggregator_add_request(aggregator, report);
}

static void set_home(void *context, uint32_t pool, uint32_t home)
{
    const struct engine *engine = context;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        aggregator_set_home(aggregator, pool, home);
}

static void add_cpu(void *context, filter_bits matches, uint32_t pool, const struct jvm_cpu_times *added)
{
    const struct engine *engine = context;
    uint64_t tick = sampler_stats(engine->sampler).ticks;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        aggregator_add_cpu(aggregator, tick, matches, pool, added);
}

static void add_virtual_waiter(void *context, const struct jvm_lock *lock, filter_bits matches)
{
    const struct engine *engine = context;
    hang_watch_add_lock(engine->hangs, lock, matches);
}

struct batch_sink engine_sink(struct engine *engine)
{
    return (struct batch_sink){
        .context = engine,
        .add_batch = add_batch,
        .add_request = add_request,
        .set_home = set_home,
        .add_cpu = add_cpu,
        .add_virtual_waiter = add_virtual_waiter,
    };
}

/* Visits everything that holds ids of stacks or texts. */
static void remap_all_ids(struct engine *engine, struct compaction *compaction)
{
    compaction->serial = ++engine->compactions;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next) {
        if (compaction->new_texts)
            label_remap_clear(&aggregator->cache.labels);
        else
            stack_remap_clear(&aggregator->cache.stacks);
    }
    request_tracker_forget_ids(engine->requests);
    hang_watch_remap(engine->hangs, compaction);
    sampler_remap(engine->sampler, compaction);
    lock_owners_remap(engine->owners, compaction);
    vthread_samples_remap(engine->vthread_samples, compaction);
    lock_owners_remap(engine->vthread_owners, compaction);
}

void engine_compact_stacks(struct engine *engine)
{
    int64_t start_ns = monotonic_ns();
    struct compaction compaction = {0};
    if (!stack_table_begin_compaction(engine->stacks, &compaction))
        return;
    remap_all_ids(engine, &compaction);
    stack_table_end_compaction(engine->stacks, &compaction);
    note_stack_compaction(&engine->policy, engine->stacks, start_ns);
    sampler_retry_overflow(engine->sampler);
}

static void compact_texts(struct engine *engine)
{
    struct label_texts new_texts;
    if (!label_texts_init(&new_texts)) {
        label_texts_clear(&new_texts);
        return;
    }
    remap_all_ids(engine, &(struct compaction){.old_texts = &engine->texts, .new_texts = &new_texts});
    label_texts_clear(&engine->texts);
    engine->texts = new_texts;
    engine->policy.live_text_bytes = label_texts_bytes(&engine->texts);
}

static void add_hang(void *aggregator, const struct hang *hang)
{
    aggregator_add_hang(aggregator, hang);
}

void engine_report_hangs(const struct engine *engine, struct aggregator *aggregator, bool is_final)
{
    struct hang_report report = {
        .filter = aggregator->filter,
        .end_tick = sampler_stats(engine->sampler).ticks,
        .is_final = is_final,
        .context = aggregator,
        .add = add_hang,
    };
    if (report.end_tick > aggregator->first_tick)
        hang_watch_report(engine->hangs, &report);
}

static void look_for_hangs(struct engine *engine)
{
    if (!engine->aggregators || !hang_watch_look(engine->hangs))
        return;
    for (struct aggregator *aggregator = engine->aggregators; aggregator; aggregator = aggregator->next)
        engine_report_hangs(engine, aggregator, /* is_final: */ false);
}

void engine_run_pass(struct engine *engine)
{
    if (engine->has_failed)
        return;
    int64_t now_ns;
    struct thread_change *changes = thread_set_take(engine->threads, &now_ns);
    jvm_check_fault_handlers();
    if (!sampler_pass(engine->sampler, changes, now_ns)) {
        engine->has_failed = true;
        return;
    }
    pause_tracker_poll(&engine->pauses, engine->aggregators, now_ns);
    look_for_hangs(engine);
    /* The rest is done here, and not by the service thread, because that may spend seconds on writing a file.
     * The tables would grow without bound meanwhile, and the time of new virtual threads would be lost. */
    if (stacks_need_compaction(&engine->policy, engine->stacks))
        engine_compact_stacks(engine);
    if (texts_need_compaction(&engine->policy, &engine->texts))
        compact_texts(engine);
    if (engine->aggregators)
        vthread_timer_start_if_needed(engine->vthread_timer);
    if (!engine->vthread_timer || vthread_timer_has_failed(engine->vthread_timer))
        sampler_count_carriers(engine->sampler);
}

static int64_t on_timer(void *context)
{
    const int64_t max_sleep_ns = 100 * NS_PER_MS; /* or renames would pile up between distant ticks */
    struct engine *engine = context;
    if (jvm_can_walk_stacks())
        jvm_list_libraries(engine->wants_native);
    sampler_lock_acquire_for_platform_pass();
    engine_run_pass(engine);
    sampler_charge_timer_thread(engine->sampler);
    int64_t due_ns = engine->has_failed ? INT64_MAX : sampler_due_ns(engine->sampler);
    sampler_lock_release_after_platform_pass();
    return earlier_of(due_ns, monotonic_ns() + max_sleep_ns);
}

struct timer_task engine_timer_task(struct engine *engine)
{
    return (struct timer_task){.thread_name = "wallprof-ticker", .context = engine, .run = on_timer};
}
