#include "jvmti/fallback/snapshots.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/cpu_budget.h"
#include "base/oom.h"
#include "base/sync.h"
#include "base/thread.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/fallback/batch.h"
#include "jvmti/fallback/method_cache.h"
#include "jvmti/pauses/gc_pauses.h"

struct jvm_snapshots {
    /* Passes a snapshot from wallprof-stacks to the sampler. The thread that exchanges this pointer owns the
     * old value. The exchanges pair with each other, and publish the frames. */
    _Atomic(struct stack_snapshot *) latest;
    /* Used only by the sampler: */
    struct stack_snapshot *pending; /* taken from `latest`, but newer than the sampler asked for */
    enum jvm_activity activity;
    bool in_native;
    /* Used only by wallprof-stacks: */
    struct batch_target target;
    /* Guarded by lock: */
    bool in_batch;
    bool closed; /* it was closed while in a batch, so wallprof-stacks frees it */
    struct jvm_snapshots *prev, *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held across a call into the JVM */
static struct futex_cond wake;
static struct jvm_snapshots *all_threads;
static struct jvm_snapshots *cursor; /* the next in the current round; NULL between rounds */
static bool round_requested;
static enum { STARTING, RUNNING, FAILED } state;
static struct error failure;
static _Atomic bool quit;

static int64_t round_start_ns;      /* guarded by lock */
static double closed_squared_gaps;  /* likewise; up to round_start_ns */
static _Atomic double squared_gaps; /* up to the latest request */
static _Atomic int64_t used_cpu_ns;
static _Atomic int64_t uncharged_ns; /* from jvm_snapshots_charge */

static bool has_thread;
static pthread_t thread;

struct jvm_snapshots *jvm_snapshots_open(const struct jvm_thread *of, uint32_t max_frames)
{
    struct jvm_snapshots *snapshots = oom_check(calloc(1, sizeof *snapshots));
    if (!snapshots)
        return NULL;
    snapshots->target = (struct batch_target){.thread = *of, .max_frames = max_frames};
    pthread_mutex_lock(&lock);
    DL_PREPEND(all_threads, snapshots);
    pthread_mutex_unlock(&lock);
    return snapshots;
}

static void destroy(struct jvm_snapshots *snapshots)
{
    free(snapshots->latest);
    free(snapshots->pending);
    free(snapshots);
}

void jvm_snapshots_close(struct jvm_snapshots *snapshots)
{
    if (!snapshots)
        return;
    pthread_mutex_lock(&lock);
    if (cursor == snapshots)
        cursor = snapshots->next;
    DL_DELETE(all_threads, snapshots);
    snapshots->closed = true;
    if (!snapshots->in_batch)
        destroy(snapshots);
    pthread_mutex_unlock(&lock);
}

/* Call with the lock held. The gap since the latest round counts as far as it has come. */
static void update_squared_gaps(int64_t now_ns)
{
    double gap_ns = (double)(now_ns - round_start_ns);
    squared_gaps = closed_squared_gaps + gap_ns * gap_ns;
}

/* Call with the lock held. */
static void begin_gap(int64_t now_ns)
{
    closed_squared_gaps = squared_gaps;
    round_start_ns = now_ns;
}

void jvm_snapshots_request(void)
{
    pthread_mutex_lock(&lock);
    update_squared_gaps(monotonic_ns());
    round_requested = true;
    futex_cond_broadcast(&wake);
    pthread_mutex_unlock(&lock);
}

void jvm_snapshots_charge(int64_t cpu_ns)
{
    uncharged_ns += cpu_ns;
}

enum jvm_walk_result jvm_snapshots_take(struct jvm_snapshots *snapshots, int64_t until_ns,
                                        struct jvm_stack *stack, int64_t *time_ns)
{
    if (!snapshots->pending && snapshots->latest)
        snapshots->pending = atomic_exchange(&snapshots->latest, NULL);
    struct stack_snapshot *snapshot = snapshots->pending;
    if (!snapshot || snapshot->time_ns > until_ns)
        return JVM_RUNNING;
    snapshots->pending = NULL;
    snapshots->activity = snapshot->activity;
    snapshots->in_native = snapshot->in_native;
    *stack = (struct jvm_stack){.frames = stack->frames,
                                .capacity = stack->capacity,
                                .count = snapshot->result == JVM_STACK ? snapshot->count : 0,
                                .truncated = snapshot->truncated,
                                .activity = snapshot->activity};
    memcpy(stack->frames, snapshot->frames, stack->count * sizeof *stack->frames);
    *time_ns = snapshot->time_ns;
    enum jvm_walk_result result = snapshot->result;
    free(snapshot);
    return result;
}

enum jvm_activity jvm_snapshots_activity(const struct jvm_snapshots *snapshots)
{
    if (snapshots->activity == JVM_RUNNABLE && !snapshots->in_native && gc_pause_is_active())
        return JVM_VM_BLOCKED;
    return snapshots->activity;
}

struct jvm_snapshot_totals jvm_snapshot_totals(void)
{
    return (struct jvm_snapshot_totals){.squared_gaps = squared_gaps, .cpu_ns = used_cpu_ns};
}

struct snapshot_batch {
    unsigned count;
    struct jvm_snapshots *members[MAX_BATCH];
    struct batch_target *targets[MAX_BATCH];
};

/* Fills the next batch. First waits until earliest_ns, and for a request if no round is under way. False if
 * the thread must end. */
static bool begin_batch(struct snapshot_batch *batch, int64_t earliest_ns)
{
    pthread_mutex_lock(&lock);
    while (!quit && monotonic_ns() < earliest_ns)
        futex_cond_wait_until(&wake, &lock, earliest_ns);
    while (!quit && !cursor && !round_requested)
        futex_cond_wait_until(&wake, &lock, INT64_MAX);
    bool continues = !quit;
    if (continues && !cursor) {
        cursor = all_threads;
        round_requested = false;
        int64_t now_ns = monotonic_ns();
        update_squared_gaps(now_ns);
        begin_gap(now_ns);
    }
    for (batch->count = 0; continues && cursor && batch->count < MAX_BATCH; batch->count++) {
        cursor->in_batch = true;
        batch->members[batch->count] = cursor;
        batch->targets[batch->count] = &cursor->target;
        cursor = cursor->next;
    }
    pthread_mutex_unlock(&lock);
    return continues;
}

static void end_batch(const struct snapshot_batch *batch)
{
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; i < batch->count; i++) {
        struct jvm_snapshots *snapshots = batch->members[i];
        if (snapshots->target.new_snapshot)
            free(atomic_exchange(&snapshots->latest, snapshots->target.new_snapshot));
        snapshots->target.new_snapshot = NULL;
        snapshots->in_batch = false;
        if (snapshots->closed)
            destroy(snapshots);
    }
    pthread_mutex_unlock(&lock);
}

/* Returns how long to pause after work of that cost. */
static int64_t charge(struct cpu_budget *budget, int64_t cost_ns, int64_t now_ns)
{
    cpu_budget_refill(budget, now_ns);
    cpu_budget_spend(budget, cost_ns);
    return cpu_budget_pause_ns(budget);
}

/* What the timer threads have used since the last call, as far as it takes at most half of the budget. They
 * exceed that only for the application's own thread starts and renames, which must not starve this thread. */
static int64_t cost_of_timers(const struct cpu_budget *cpu, int64_t now_ns)
{
    int64_t half_ns = (now_ns - cpu->refilled_at_ns) / 100 * cpu->percent / 2;
    int64_t cost_ns = earlier_of(uncharged_ns, half_ns);
    /* A pass costs much at once, so the rest is kept for the next calls, up to one burst. */
    int64_t rest_ns = atomic_exchange(&uncharged_ns, 0) - cost_ns;
    uncharged_ns += earlier_of(rest_ns, cpu->burst_ns);
    return cost_ns;
}

static void take_batches(JNIEnv *jni)
{
    /* Caps the cost of one call. If the whole process was stopped during the call, as by SIGSTOP, the call's
     * duration is not its cost. */
    const int64_t longest_cost_ns = 500 * NS_PER_MS;
    const int64_t trim_period_ns = 2 * NS_PER_S;
    /* One budget for the CPU time of this thread and the timer threads, and one for the time in which we stop
     * the application. */
    struct cpu_budget cpu = {.percent = 10, .burst_ns = 500 * NS_PER_MS};
    struct cpu_budget stops = {.percent = 2, .burst_ns = 100 * NS_PER_MS};
    struct snapshot_batch batch;
    int64_t cpu_ns = 0;
    int64_t trim_ns = 0;
    int64_t next_ns = 0;
    while (begin_batch(&batch, next_ns)) {
        if (monotonic_ns() > trim_ns) {
            method_cache_trim();
            trim_ns = monotonic_ns() + trim_period_ns;
        }
        int64_t stopped_ns = 0;
        if (jni_push_frame(jni, MAX_BATCH + 8)) {
            stopped_ns = batch_take(jni, batch.targets, batch.count, &quit);
            (*jni)->PopLocalFrame(jni, NULL);
        }
        end_batch(&batch);

        int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
        cpu_ns += cost_ns;
        used_cpu_ns += cost_ns;
        int64_t now_ns = monotonic_ns();
        int64_t cpu_pause_ns = charge(&cpu, cost_ns + cost_of_timers(&cpu, now_ns), now_ns);
        int64_t stops_pause_ns = charge(&stops, earlier_of(stopped_ns, longest_cost_ns), now_ns);
        next_ns = now_ns + (cpu_pause_ns > stops_pause_ns ? cpu_pause_ns : stops_pause_ns);
    }
}

static void *run(void *unused)
{
    (void)unused;
    struct error err = {{0}};
    bool attached = jvm_attach_agent_thread(&err);
    pthread_mutex_lock(&lock);
    state = attached ? RUNNING : FAILED;
    failure = err;
    futex_cond_broadcast(&wake);
    pthread_mutex_unlock(&lock);
    if (!attached)
        return NULL;
    thread_ask_to_wake_on_time();
    take_batches(current_jni());
    jvm_detach_agent_thread();
    return NULL;
}

bool snapshots_start(struct error *err)
{
    if (has_thread && !quit)
        return true;
    snapshots_stop();
    if (!batch_prepare(err))
        return false;
    uncharged_ns = 0;
    pthread_mutex_lock(&lock);
    begin_gap(monotonic_ns());
    pthread_mutex_unlock(&lock);
    quit = false;
    state = STARTING;
    has_thread = thread_start(&thread, "wallprof-stacks", run, NULL, err);
    if (!has_thread)
        return false;
    pthread_mutex_lock(&lock);
    while (state == STARTING)
        futex_cond_wait_until(&wake, &lock, INT64_MAX);
    pthread_mutex_unlock(&lock);
    if (state == FAILED) {
        snapshots_stop();
        return fail(err, "%s", failure.message);
    }
    return true;
}

void snapshots_request_stop(void)
{
    pthread_mutex_lock(&lock);
    quit = true;
    futex_cond_broadcast(&wake);
    pthread_mutex_unlock(&lock);
}

void snapshots_stop(void)
{
    if (!has_thread)
        return;
    snapshots_request_stop();
    pthread_join(thread, NULL);
    has_thread = false;
    method_cache_clear();
}
