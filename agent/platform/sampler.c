#include "agent/platform/sampler.h"

#include <stdlib.h>

#include "agent/platform/thread_sampling.h"
#include "agent/platform/thread_tiers.h"
#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/memory/uthash_config.h"
#include "base/minmax.h"

struct sampler_entry {
    struct sampled_thread sampled;
    UT_hash_handle hh; /* by sampled.thread.id */
};

struct sampler {
    struct tick_schedule schedule;
    struct sample_context context;
    struct sampler_entry *entries;
    struct thread_tiers *tiers; /* has the threads of all entries, except those that are filtered out */
    uint64_t passes;            /* those that sampled */
    uint64_t final_ticks;
    /* Only in the fallback: */
    struct cpu_budget visits; /* for going over all threads */
    int64_t next_visit_ns;
    int64_t timer_cpu_ns; /* as far as it has been charged */
};

static bool init(struct sampler *sampler, const struct sampler_config *config)
{
    sampler->schedule = config->schedule;
    sampler->context = (struct sample_context){
        .stacks = config->stacks,
        .texts = config->texts,
        .owners = config->owners,
        .peers = config->peers,
        .requests = config->requests,
        .peer_budget = {.percent = 5, .burst_ns = 5 * NS_PER_MS},
        .sink = config->sink,
        .stack.native = config->native,
        .uses_fallback = !jvm_can_walk_stacks(),
        .start_ns = config->schedule.start_ns,
    };
    sampler->visits = (struct cpu_budget){.percent = 3, .burst_ns = 50 * NS_PER_MS};
    if (!sampler->context.uses_fallback)
        jvm_list_libraries(config->native); /* for the first pass, which may precede the timer's */
    sampler->tiers = thread_tiers_new(config->schedule.interval_ns);
    if (!sampler->tiers)
        return false;
    return stack_table_new_buffers(config->stacks, &sampler->context.stack, &sampler->context.fingerprint);
}

struct sampler *sampler_new(const struct sampler_config *config, struct error *err)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler || !init(sampler, config)) {
        sampler_free(sampler);
        fail(err, "out of memory");
        return NULL;
    }
    return sampler;
}

static void remove_entry(struct sampler *sampler, struct sampler_entry *entry)
{
    if (!entry->sampled.is_filtered_out)
        thread_tiers_remove(sampler->tiers, &entry->sampled);
    HASH_DEL(sampler->entries, entry);
    end_thread_sampling(&sampler->context, &entry->sampled);
    free(entry);
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    while (sampler->entries)
        remove_entry(sampler, sampler->entries); // NOLINT(clang-analyzer-unix.Malloc): uthash moves the head
    thread_tiers_free(sampler->tiers);
    free(sampler->context.stack.frames);
    free(sampler->context.fingerprint.words);
    free(sampler);
}

/* NULL if memory is short. */
static struct sampler_entry *add_entry(struct sampler *sampler, uintptr_t id)
{
    struct sampler_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->sampled.thread.id = id;
    entry->sampled.is_filtered_out = true;
    HASH_ADD(hh, sampler->entries, sampled.thread.id, sizeof id, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return NULL;
    }
    return entry;
}

/* The ticks that a late pass missed count as taken at their scheduled times, so some may precede the change.
 * The latest tick that is due is being sampled now, and so always follows the change. */
static uint64_t first_tick_after(const struct sampler *sampler, const struct thread_change *change)
{
    uint64_t tick = ticks_due_by(&sampler->schedule, change->time_ns);
    uint64_t due = ticks_due_by(&sampler->schedule, sampler->context.pass_ns);
    if (tick == due && due > 0)
        tick--;
    return max_u64(tick, sampler->context.tick);
}

/* entry is NULL for a new thread. False if memory is short. */
static bool apply_name(struct sampler *sampler, struct sampler_entry *entry,
                       const struct thread_change *change)
{
    if (!entry)
        entry = add_entry(sampler, change->id);
    if (!entry)
        return false;
    if (entry->sampled.is_filtered_out && !thread_tiers_add(sampler->tiers, &entry->sampled)) {
        remove_entry(sampler, entry);
        return false;
    }
    apply_thread_name(&sampler->context, &entry->sampled, change, first_tick_after(sampler, change));
    thread_tiers_make_hot(sampler->tiers, &entry->sampled);
    return true;
}

/* False if memory is short. */
static bool apply_change(struct sampler *sampler, const struct thread_change *change)
{
    struct sampler_entry *entry = NULL;
    HASH_FIND(hh, sampler->entries, &change->id, sizeof change->id, entry);
    if (change->name)
        return apply_name(sampler, entry, change);
    if (!entry)
        return true;
    if (change->keeps_name) {
        entry->sampled.match_state = change->match_state;
        return true;
    }
    if (!entry->sampled.is_filtered_out)
        thread_tiers_remove(sampler->tiers, &entry->sampled);
    apply_thread_leave(&sampler->context, &entry->sampled, change, first_tick_after(sampler, change));
    if (!change->match_state.has_left) /* no filter counts its time any more */
        remove_entry(sampler, entry);
    return true;
}

static void collect_results(struct sampler *sampler)
{
    struct sample_context *context = &sampler->context;
    uint64_t first_pending = thread_tiers_collect(sampler->tiers, context);
    if (context->owners && lock_owners_collect(context->owners))
        first_pending = min_u64(first_pending, context->tick - 1);
    sampler->final_ticks = min_u64(first_pending, context->tick);
}

static void sample_all_threads(struct sampler *sampler)
{
    struct sample_context *context = &sampler->context;
    jvm_update_libraries();
    context->code_epoch = jvm_code_epoch();
    context->signal_checked = false;
    context->wait_checks = 0;
    context->long_wait_checks = 0;
    if (context->owners)
        lock_owners_begin_pass(context->owners, context->pass_ns);
    /* Missed ticks lengthen the open batches. If the whole process was stopped, as in a throttled container,
     * its threads stayed where we last saw them, and those whose waits timed out have only just moved. */
    context->missed_ticks = ticks_due_by(&sampler->schedule, context->pass_ns) - 1 - context->tick;
    context->tick += context->missed_ticks;
    thread_tiers_sample(sampler->tiers, context, random_at(~sampler->schedule.seed, sampler->passes++));
    if (context->uses_fallback)
        jvm_snapshots_request();
    context->tick++;
}

static void visit_threads(struct sampler *sampler)
{
    collect_results(sampler);
    if (sampler->context.pass_ns >= sampler_due_ns(sampler))
        sample_all_threads(sampler);
}

/* The fallback gets a thread's stack far less often than each tick if there are thousands of threads. So a
 * pass goes over the threads only if a budget allows. Otherwise its ticks just lengthen the open batches. */
static void visit_threads_within_budget(struct sampler *sampler)
{
    int64_t now_ns = sampler->context.pass_ns;
    if (now_ns < sampler->next_visit_ns) {
        if (now_ns >= sampler_due_ns(sampler)) {
            sampler->context.tick = ticks_due_by(&sampler->schedule, now_ns);
            sampler->passes++;
        }
        return;
    }
    int64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    visit_threads(sampler);
    cpu_budget_refill(&sampler->visits, now_ns);
    cpu_budget_spend(&sampler->visits, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns);
    sampler->next_visit_ns = now_ns + cpu_budget_pause_ns(&sampler->visits);
}

void sampler_charge_timer_thread(struct sampler *sampler)
{
    if (!sampler->context.uses_fallback)
        return;
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    jvm_snapshots_charge(cpu_ns - sampler->timer_cpu_ns);
    sampler->timer_cpu_ns = cpu_ns;
}

bool sampler_pass(struct sampler *sampler, struct thread_change *changes, int64_t now_ns)
{
    sampler->context.pass_ns = now_ns;
    bool applied_all = true;
    while (changes) {
        struct thread_change *next = changes->next;
        if (!apply_change(sampler, changes))
            applied_all = false;
        thread_change_free(changes);
        changes = next;
    }
    if (sampler->context.uses_fallback)
        visit_threads_within_budget(sampler);
    else
        visit_threads(sampler);
    return applied_all;
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    int64_t due_ns = tick_time_ns(&sampler->schedule, sampler->context.tick);
    return due_ns <= sampler->schedule.end_ns ? due_ns : INT64_MAX;
}

uint64_t sampler_final_ticks(const struct sampler *sampler)
{
    return sampler->final_ticks;
}

void sampler_count_carriers(struct sampler *sampler)
{
    sampler->context.stack.carriers = true;
}

void sampler_set_end(struct sampler *sampler, int64_t end_ns)
{
    sampler->schedule.end_ns = end_ns;
}

void sampler_report(const struct sampler *sampler, const struct batch_sink *sink)
{
    for (const struct sampler_entry *entry = sampler->entries; entry; entry = entry->hh.next)
        report_open_batch(&sampler->context, &entry->sampled, sink);
}

void sampler_visit(const struct sampler *sampler,
                   void (*visit)(void *context, const struct sampled_thread *sampled), void *context)
{
    for (const struct sampler_entry *entry = sampler->entries; entry; entry = entry->hh.next)
        visit(context, &entry->sampled);
}

void sampler_set_executor(struct sampler *sampler, uintptr_t id, pid_t tid, uint32_t executor)
{
    struct sampler_entry *entry = NULL;
    HASH_FIND(hh, sampler->entries, &id, sizeof id, entry);
    if (entry && entry->sampled.thread.tid == tid)
        entry->sampled.executor = executor;
}

void sampler_update_threads(struct sampler *sampler,
                            void (*update)(void *context, struct sampled_thread *sampled), void *context)
{
    for (struct sampler_entry *entry = sampler->entries; entry; entry = entry->hh.next)
        update(context, &entry->sampled);
}

void sampler_remap(struct sampler *sampler, struct compaction *compaction)
{
    for (struct sampler_entry *entry = sampler->entries; entry; entry = entry->hh.next)
        sampled_thread_remap(&entry->sampled, compaction);
}

void sampler_retry_overflow(struct sampler *sampler)
{
    for (struct sampler_entry *entry = sampler->entries; entry; entry = entry->hh.next) {
        struct sampled_thread *sampled = &entry->sampled;
        bool overflowed =
            sampled->snapshot.stack == STACK_OVERFLOW || sampled->prefix_stack == STACK_OVERFLOW;
        if (overflowed && !sampled->is_filtered_out) {
            sampled_thread_forget_stack(sampled);
            thread_tiers_make_hot(sampler->tiers, sampled);
        }
    }
}

struct sampler_stats sampler_stats(const struct sampler *sampler)
{
    const struct sample_context *context = &sampler->context;
    return (struct sampler_stats){
        .ticks = context->tick,
        .late_ticks = context->tick - sampler->passes,
        .walks = context->walks,
        .signals = context->signals,
        .uses_fallback = context->uses_fallback,
        .fallback = jvm_snapshot_totals(),
        .missing_features = jvm_missing_features(),
        .threads = HASH_COUNT(sampler->entries),
        .cold_threads = thread_tiers_cold_count(sampler->tiers),
    };
}
