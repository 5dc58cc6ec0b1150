#include "agent/hang/watch.h"

#include <stdlib.h>

#include "agent/hang/deadlocks.h"
#include "agent/hang/stuck_check.h"
#include "agent/hang/stuck_groups.h"
#include "agent/platform/sampled_thread.h"
#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/hash.h"
#include "base/wait_budget.h"

#define MIN_WAIT_NS (100 * NS_PER_MS) /* a shorter wait is not checked */
#define MIN_PERIOD_NS (250 * NS_PER_MS)
#define MAX_PERIOD_NS NS_PER_S
#define PERIOD_PER_THREAD_NS (100 * NS_PER_US) /* to pass over a thread takes a thousandth of that */
#define STARTUP_NS (2 * NS_PER_S)              /* has the shortest period, for the sake of short recordings */
#define CHECKS_NS (2 * NS_PER_MS) /* the time for the checks of a look; the next one goes on there */
#define GRAPH_NS (50 * NS_PER_MS) /* one check may take longer, to follow a large pool */

enum { MIN_CHECKS = 64, VIRTUAL_WAITERS = 64 };

struct virtual_waiter {
    struct jvm_lock lock;
    filter_bits matches; /* 0 if there is no waiter */
};

struct hang_watch {
    struct hang_watch_config config;
    struct wait_graph graph;
    struct deadlocks deadlocks;
    struct stuck_check stuck;
    struct virtual_waiter virtual_waiters[VIRTUAL_WAITERS]; /* the latest, by a hash of the lock */
    struct watched_threads *virtual_threads;                /* or NULL */
    struct cpu_budget budget;
    int64_t next_look_ns;
    uint64_t next_tick;   /* no look comes before this tick has been sampled */
    size_t next_position; /* among the waiting threads: where the next look's checks begin */
    bool has_stuck_threads;
};

/* The state of one look. */
struct look {
    struct hang_watch *watch;
    bool follows_owners;
    size_t position;
    size_t checks;
    size_t end_position; /* of the first thread for which there was no time; 0 if there is none */
    int64_t checks_end_ns;
};

struct hang_watch *hang_watch_new(const struct hang_watch_config *config)
{
    struct hang_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    watch->config = *config;
    watch->deadlocks.namer = (struct hang_namer){.texts = config->texts, .threads = config->threads};
    watch->deadlocks.seed = config->schedule.seed;
    watch->stuck.namer = watch->deadlocks.namer;
    watch->budget = (struct cpu_budget){.percent = 1, .burst_ns = 2 * GRAPH_NS};
    watch->next_look_ns = config->schedule.start_ns + MIN_WAIT_NS + MIN_WAIT_NS / 2;
    wait_graph_init(&watch->graph, config->stacks);
    return watch;
}

void hang_watch_free(struct hang_watch *watch)
{
    if (!watch)
        return;
    deadlocks_clear(&watch->deadlocks);
    wait_graph_clear(&watch->graph);
    free(watch);
}

void hang_watch_set_virtual(struct hang_watch *watch, struct watched_threads *threads)
{
    watch->virtual_threads = threads;
    watch->stuck.virtual_threads = threads;
}

void hang_watch_add_lock(struct hang_watch *watch, const struct jvm_lock *lock, filter_bits matches)
{
    struct virtual_waiter *waiter =
        &watch->virtual_waiters[random_at(watch->deadlocks.looks, lock->address) % VIRTUAL_WAITERS];
    if (waiter->lock.address == lock->address)
        matches |= waiter->matches;
    *waiter = (struct virtual_waiter){.lock = *lock, .matches = matches};
}

static void check_virtual_waiters(struct hang_watch *watch)
{
    for (size_t i = 0; i < VIRTUAL_WAITERS; i++) {
        struct virtual_waiter *waiter = &watch->virtual_waiters[i];
        uint32_t lock = NO_ID;
        if (waiter->matches && jvm_lock_renew(&waiter->lock))
            lock = wait_graph_add_lock(&watch->graph, &waiter->lock);
        if (lock != NO_ID)
            deadlocks_find(&watch->deadlocks, &watch->graph,
                           &(struct lock_waiter){.lock = lock, .matches = waiter->matches});
        waiter->matches = 0;
    }
}

static void check_thread(const struct look *look, struct sampled_thread *sampled)
{
    struct hang_watch *watch = look->watch;
    struct wait_graph *graph = &watch->graph;
    uint32_t lock = NO_ID;
    if (sampled->snapshot.contention) {
        if (!look->follows_owners)
            return;
        uint32_t failures = graph->failures;
        lock = wait_graph_add_awaited(graph, &sampled->thread, sampled->snapshot.contention);
        struct lock_waiter waiter = {
            .thread = &sampled->thread, .lock = lock, .unchanged_since = sampled->unchanged_since};
        uint32_t deadlock = lock == NO_ID ? 0 : deadlocks_find(&watch->deadlocks, graph, &waiter);
        if (!deadlock && graph->failures != failures)
            return;
        sampled->progress.deadlock = deadlock;
        if (deadlock) {
            sampled->progress.is_stuck = false;
            return;
        }
    }
    struct waiting_thread waiting = {.thread = &sampled->thread,
                                     .contention = sampled->snapshot.contention,
                                     .progress = &sampled->progress};
    stuck_check_thread(&watch->stuck, &waiting, graph, lock);
}

static void check_virtual_thread(const struct look *look, struct watched_thread *thread)
{
    struct hang_watch *watch = look->watch;
    struct wait_graph *graph = &watch->graph;
    if (!thread->progress.since_ns) {
        bool is_parked = thread->snapshot.state == STATE_WAITING || thread->snapshot.state == STATE_PINNED;
        stuck_check_begin(&watch->stuck, &thread->progress, thread->first_tick,
                          is_parked ? thread->frames.queue : 0);
    }
    if (!thread->is_checked || (thread->snapshot.contention && !look->follows_owners))
        return;
    uint32_t lock = NO_ID;
    if (thread->has_lock) {
        uint32_t failures = graph->failures;
        lock = jvm_lock_renew(&thread->lock) ? wait_graph_add_lock(graph, &thread->lock) : NO_ID;
        if (lock == NO_ID)
            return;
        struct lock_waiter waiter = {.lock = lock, .matches = thread->matches};
        if (deadlocks_find(&watch->deadlocks, graph, &waiter)) {
            thread->progress.is_stuck = false;
            return;
        }
        if (graph->failures != failures)
            return;
    }
    struct waiting_thread waiting = {.contention = thread->snapshot.contention,
                                     .has_unwatched_peers = thread->has_others,
                                     .progress = &thread->progress};
    stuck_check_thread(&watch->stuck, &waiting, graph, lock);
}

static void check_virtual_threads(const struct look *look)
{
    struct hang_watch *watch = look->watch;
    struct watched_threads *watched = watch->virtual_threads;
    for (size_t queue = 0; queue < WAIT_QUEUES; queue++) {
        if (watched->has_left_queue[queue])
            watch->stuck.queue_moved_ns[queue] = watch->stuck.now_ns;
        watched->has_left_queue[queue] = false;
    }
    for (size_t i = 0; i < watched->count; i++) {
        check_virtual_thread(look, &watched->all[i]);
        watch->has_stuck_threads |= watched->all[i].progress.is_stuck;
    }
}

/* Whether sampled->progress is about the thread's current wait. */
static bool progress_is_current(const struct sampled_thread *sampled)
{
    return !sampled->is_pending && sampled->progress.since_ns >= sampled->snapshot_ns &&
           sampled->progress.since_ns != 0;
}

/* Any thread is idle for a moment before it has its first Java frame. */
static bool is_idle_in_java(const struct hang_watch *watch, struct thread_snapshot snapshot)
{
    return thread_snapshot_is_idle(snapshot) &&
           !(stack_table_flags(watch->config.stacks, snapshot.stack) & STACK_FLAG_ALWAYS_IDLE);
}

static void begin_wait(const struct hang_watch *watch, struct sampled_thread *sampled)
{
    uint16_t queue = 0;
    if (sampled->snapshot.state == STATE_WAITING)
        queue = wait_frames_of(stack_table_tree(watch->config.stacks), sampled->snapshot.stack).queue;
    stuck_check_begin(&watch->stuck, &sampled->progress, sampled->unchanged_since, queue);
}

/* Whether this look checks the next of the waiting threads. */
static bool take_turn(struct look *look)
{
    size_t position = look->position++;
    if (position < look->watch->next_position || look->end_position)
        return false;
    if (look->checks == 0)
        look->checks_end_ns = monotonic_ns() + CHECKS_NS;
    if (++look->checks <= MIN_CHECKS || monotonic_ns() < look->checks_end_ns)
        return true;
    look->end_position = position;
    return false;
}

static void look_at_thread(void *context, struct sampled_thread *sampled)
{
    struct look *look = context;
    struct hang_watch *watch = look->watch;
    if (sampled->progress.since_ns && !progress_is_current(sampled))
        stuck_check_end(&watch->stuck, &sampled->progress);
    if (sampled->is_pending)
        return;
    if (!sampled->progress.was_idle)
        sampled->progress.was_idle = is_idle_in_java(watch, sampled->snapshot);
    if (!is_busy_wait(sampled->snapshot))
        return;
    if (take_turn(look)) {
        if (!sampled->progress.since_ns)
            begin_wait(watch, sampled);
        if (watch->stuck.now_ns - sampled->snapshot_ns >= MIN_WAIT_NS)
            check_thread(look, sampled);
    }
    watch->has_stuck_threads |= sampled->progress.is_stuck;
}

static void take_look(struct hang_watch *watch, int64_t now_ns, uint64_t end_tick)
{
    struct look look = {
        .watch = watch,
        .follows_owners = watch->config.follows_owners && jvm_can_walk_stacks() && jvm_can_read_locks(),
    };
    watch->stuck.now_ns = now_ns;
    watch->stuck.tick = end_tick - 1;
    watch->has_stuck_threads = false;
    wait_graph_reset(&watch->graph, now_ns + GRAPH_NS);
    deadlocks_begin_look(&watch->deadlocks, &watch->graph, now_ns, end_tick);
    if (look.follows_owners)
        check_virtual_waiters(watch);
    sampler_update_threads(watch->config.sampler, look_at_thread, &look);
    if (watch->virtual_threads)
        check_virtual_threads(&look);
    /* At first, the owners of some locks cannot be found yet. */
    bool is_whole = watch->next_position == 0 && look.end_position == 0 && watch->graph.failures == 0;
    if (is_whole && now_ns - watch->config.schedule.start_ns > STARTUP_NS / 2)
        watch->deadlocks.clean_tick = end_tick - 1;
    watch->next_position = look.end_position;
    wait_graph_reset(&watch->graph, 0);
}

static int64_t period_ns(const struct hang_watch *watch, int64_t now_ns, size_t threads)
{
    int64_t wanted_ns = earlier_of((int64_t)threads * PERIOD_PER_THREAD_NS, MAX_PERIOD_NS);
    bool is_early = now_ns - watch->config.schedule.start_ns < STARTUP_NS;
    bool is_behind = watch->next_position > 0;
    return is_early || is_behind || wanted_ns < MIN_PERIOD_NS ? MIN_PERIOD_NS : wanted_ns;
}

bool hang_watch_look(struct hang_watch *watch)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns < watch->next_look_ns)
        return false;
    struct sampler_stats stats = sampler_stats(watch->config.sampler);
    if (stats.ticks <= watch->next_tick)
        return false;
    if (now_ns - watch->next_look_ns > MAX_PERIOD_NS + 2 * watch->config.schedule.interval_ns)
        watch->stuck.resumed_ns = now_ns;
    int64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    take_look(watch, now_ns, stats.ticks);
    cpu_budget_refill(&watch->budget, now_ns);
    cpu_budget_spend(&watch->budget,
                     wait_budget_charge(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns, now_ns));
    watch->next_look_ns =
        now_ns + period_ns(watch, now_ns, stats.threads) + cpu_budget_pause_ns(&watch->budget);
    watch->next_tick = stats.ticks;
    return watch->has_stuck_threads || deadlocks_any(&watch->deadlocks);
}

/* The threads of one filter that hang. */
struct hung_threads {
    const struct deadlocks *deadlocks;
    const struct stack_table *stacks;
    filter_bits filter;
    struct deadlock_waiters waiters;
    struct stuck_groups groups;
};

static void add_stuck_thread(struct hung_threads *hung, struct stuck_thread thread)
{
    thread.in_endless_task = stack_table_flags(hung->stacks, thread.snapshot.stack) & STACK_FLAG_ENDLESS_TASK;
    stuck_groups_add(&hung->groups, &thread);
}

static void count_thread(void *context, const struct sampled_thread *sampled)
{
    struct hung_threads *hung = context;
    const struct thread_progress *progress = &sampled->progress;
    if (!progress_is_current(sampled) || !(sampled->match_state.matches & hung->filter))
        return;
    if (progress->deadlock) {
        deadlocks_count_waiter(hung->deadlocks, progress->deadlock, &sampled->thread, &hung->waiters);
    } else if (progress->is_stuck) {
        uint32_t home = origin_pool_name(sampled->origin);
        add_stuck_thread(hung, (struct stuck_thread){.key = thread_key(&sampled->thread),
                                                     .name = sampled->name.thread,
                                                     .pool = home != NO_TEXT ? home : sampled->name.pool,
                                                     .snapshot = sampled->snapshot,
                                                     .progress = progress});
    }
}

static void count_virtual_thread(struct hung_threads *hung, const struct watched_thread *thread)
{
    if (!thread->progress.is_stuck || !(thread->matches & hung->filter))
        return;
    uint64_t key = thread_key(&(struct jvm_thread){.virtual.serial = thread->serial});
    add_stuck_thread(hung, (struct stuck_thread){.key = key,
                                                 .name = thread->name,
                                                 .pool = thread->pool,
                                                 .snapshot = thread->snapshot,
                                                 .progress = &thread->progress,
                                                 .is_virtual = true,
                                                 .has_others = thread->has_others});
}

void hang_watch_report(const struct hang_watch *watch, const struct hang_report *report)
{
    if (!watch->has_stuck_threads && !deadlocks_any(&watch->deadlocks))
        return;
    struct hung_threads hung = {
        .deadlocks = &watch->deadlocks, .stacks = watch->config.stacks, .filter = report->filter};
    sampler_visit(watch->config.sampler, count_thread, &hung);
    for (size_t i = 0; watch->virtual_threads && i < watch->virtual_threads->count; i++)
        count_virtual_thread(&hung, &watch->virtual_threads->all[i]);
    deadlocks_report(&watch->deadlocks, &hung.waiters, report);
    stuck_groups_report(&hung.groups, watch->config.texts, watch->config.schedule.seed, report);
}

static void remap_thread(void *compaction, struct sampled_thread *sampled)
{
    compaction_remap_text(compaction, &sampled->progress.lock_type);
    compaction_remap_text(compaction, &sampled->progress.owner);
}

void hang_watch_remap(struct hang_watch *watch, struct compaction *compaction)
{
    if (compaction->new_texts)
        sampler_update_threads(watch->config.sampler, remap_thread, compaction);
    deadlocks_remap(&watch->deadlocks, compaction);
}
