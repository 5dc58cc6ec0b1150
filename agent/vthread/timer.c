#include "agent/vthread/timer.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "base/clock.h"
#include "base/minmax.h"
#include "base/sync.h"
#include "base/thread.h"

struct vthread_timer {
    struct tick_schedule schedule;
    bool was_in_use; /* by the application, at its start */

    /* Guarded by draw_lock: */
    struct vthread_sampler survey;
    bool follows;

    /* By the turn: */
    struct vthread_samples *sightings;
    struct vthread_stats facts;
    uint64_t tick;       /* the first that no pass has begun */
    uint64_t done_ticks; /* less than that during a pass */
    uint64_t awaited;    /* as vthread_samples_emit last gave it */
    bool has_thread;
    bool stopped;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest */
    struct futex_cond wake;
    bool quit;
    bool ended;
};

/* jvm.h wants one thread at a time at the virtual threads. It is held across calls into the JVM, so nothing
 * that writes the profile at exit takes it. */
static struct ticket_lock draw_lock = TICKET_LOCK_INITIALIZER;
static int followers;

static bool take(void *context, const struct look *look)
{
    struct vthread_timer *vthread_timer = context;
    sampler_lock_acquire();
    bool taken = vthread_samples_add(vthread_timer->sightings, look);
    sampler_lock_release();
    return taken;
}

struct vthread_timer *vthread_timer_new(const struct sampler_setup *setup, struct thread_set *threads,
                                        struct error *err)
{
    struct vthread_timer *vthread_timer = calloc(1, sizeof *vthread_timer);
    if (vthread_timer) {
        pthread_mutex_init(&vthread_timer->lock, NULL);
        vthread_timer->schedule = setup->schedule;
        vthread_timer->was_in_use = jvm_virtual_in_use();
        vthread_timer->survey = (struct vthread_sampler){threads, setup->schedule.interval_ns,
                                                         setup->owners != NULL, vthread_timer, .take = take};
        vthread_timer->sightings = vthread_samples_new(setup->stacks, setup->owners, &setup->sink);
        if (vthread_timer->sightings && stack_table_new_buffers(setup->stacks, &vthread_timer->survey.stack,
                                                                &vthread_timer->survey.fingerprint))
            return vthread_timer;
    }
    vthread_timer_free(vthread_timer);
    fail(err, "out of memory");
    return NULL;
}

/* Call with draw_lock held. */
static void unfollow(struct vthread_timer *vthread_timer)
{
    if (vthread_timer->follows && --followers == 0)
        jvm_virtual_end();
    vthread_timer->follows = false;
}

bool vthread_timer_has_failed(const struct vthread_timer *vthread_timer)
{
    return vthread_timer && *vthread_timer->facts.failure.message;
}

void vthread_timer_count(struct vthread_timer *vthread_timer)
{
    if (!vthread_timer || !jvm_virtual_in_use())
        return;
    struct error failure = {{0}};
    ticket_lock_acquire(&draw_lock);
    sampler_lock_acquire();
    bool has_failed = vthread_timer_has_failed(vthread_timer);
    sampler_lock_release();
    if (!has_failed && !vthread_timer->follows && jvm_virtual_begin(&failure)) {
        vthread_timer->follows = true;
        followers++;
    }
    if (vthread_timer->follows)
        vthread_sampler_count(&vthread_timer->survey, (uint64_t)monotonic_ns());
    sampler_lock_acquire();
    vthread_timer->facts.began = vthread_timer->follows;
    vthread_timer->facts.sees_all = vthread_timer->follows && jvm_virtual_all_tracked();
    if (*failure.message)
        vthread_timer->facts.failure = failure;
    sampler_lock_release();
    ticket_lock_release(&draw_lock);
}

void vthread_timer_stop(struct vthread_timer *vthread_timer)
{
    if (!vthread_timer)
        return;
    sampler_lock_acquire();
    bool waits = vthread_timer->has_thread && !vthread_timer->stopped;
    vthread_timer->stopped = true;
    sampler_lock_release();
    int64_t deadline_ns = monotonic_ns() + 100 * NS_PER_MS;
    pthread_mutex_lock(&vthread_timer->lock);
    vthread_timer->quit = true;
    futex_cond_broadcast(&vthread_timer->wake);
    while (waits && !vthread_timer->ended && monotonic_ns() < deadline_ns)
        futex_cond_wait_until(&vthread_timer->wake, &vthread_timer->lock, deadline_ns);
    pthread_mutex_unlock(&vthread_timer->lock);
}

void vthread_timer_free(struct vthread_timer *vthread_timer)
{
    if (!vthread_timer)
        return;
    vthread_timer_stop(vthread_timer);
    if (vthread_timer->has_thread)
        pthread_join(vthread_timer->thread, NULL);
    ticket_lock_acquire(&draw_lock);
    unfollow(vthread_timer);
    ticket_lock_release(&draw_lock);
    sampler_lock_acquire();
    vthread_samples_free(vthread_timer->sightings);
    sampler_lock_release();
    free(vthread_timer->survey.stack.frames);
    free(vthread_timer->survey.fingerprint.words);
    pthread_mutex_destroy(&vthread_timer->lock);
    free(vthread_timer);
}

/* False if it is to end instead. */
static bool await_tick(struct vthread_timer *vthread_timer, uint64_t tick)
{
    int64_t due_ns = tick_time_ns(&vthread_timer->schedule, tick);
    pthread_mutex_lock(&vthread_timer->lock);
    while (!vthread_timer->quit && monotonic_ns() < due_ns)
        futex_cond_wait_until(&vthread_timer->wake, &vthread_timer->lock, due_ns);
    bool goes_on = !vthread_timer->quit;
    pthread_mutex_unlock(&vthread_timer->lock);
    return goes_on;
}

/* Returns the next tick. */
static uint64_t pass(struct vthread_timer *vthread_timer)
{
    ticket_lock_acquire(&draw_lock);
    turn_begin_series();
    uint64_t due = ticks_due_by(&vthread_timer->schedule, monotonic_ns());
    sampler_lock_acquire();
    vthread_timer->awaited =
        vthread_samples_begin_pass(vthread_timer->sightings, vthread_timer->tick, due - vthread_timer->tick);
    vthread_timer->tick = due;
    sampler_lock_release();
    vthread_sampler_pass(&vthread_timer->survey, random_at(vthread_timer->schedule.seed + 1, due));
    sampler_lock_acquire();
    vthread_timer->done_ticks = due;
    vthread_timer->facts.max_weight = vthread_timer->survey.max_weight;
    vthread_timer->facts.owners = vthread_samples_counts(vthread_timer->sightings);
    vthread_timer->facts.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler_lock_release();
    turn_end_series();
    ticket_lock_release(&draw_lock);
    return due;
}

static void *run(void *argument)
{
    struct vthread_timer *vthread_timer = argument;
    struct error err;
    thread_ask_to_wake_on_time();
    bool attached = jvm_attach_agent_thread(&err);
    sampler_lock_acquire();
    bool counted = vthread_timer->facts.began;
    uint64_t tick = vthread_timer->tick;
    if (!attached)
        vthread_timer->facts.failure = err;
    sampler_lock_release();
    if (attached && !counted)
        vthread_timer_count(vthread_timer);
    sampler_lock_acquire();
    bool goes_on = attached && vthread_timer->facts.began;
    sampler_lock_release();
    while (goes_on && await_tick(vthread_timer, tick))
        tick = pass(vthread_timer);
    if (attached)
        jvm_detach_agent_thread();
    pthread_mutex_lock(&vthread_timer->lock);
    vthread_timer->ended = true;
    futex_cond_broadcast(&vthread_timer->wake);
    pthread_mutex_unlock(&vthread_timer->lock);
    return NULL;
}

void vthread_timer_after_pass(void *context)
{
    struct vthread_timer *vthread_timer = context;
    if (!vthread_timer || vthread_timer->has_thread || vthread_timer->stopped ||
        vthread_timer_has_failed(vthread_timer) || !jvm_virtual_in_use())
        return;
    /* The first of them were started since the pass before, unless they were there all along. */
    uint64_t due = ticks_due_by(&vthread_timer->schedule, monotonic_ns());
    vthread_timer->tick = vthread_timer->done_ticks = vthread_timer->was_in_use || due == 0 ? 0 : due - 1;
    vthread_timer->has_thread = thread_start(&vthread_timer->thread, "wallprof-survey", run, vthread_timer,
                                             &vthread_timer->facts.failure);
}

static bool makes_passes(const struct vthread_timer *vthread_timer)
{
    return vthread_timer && vthread_timer->has_thread && !vthread_timer_has_failed(vthread_timer);
}

uint64_t vthread_timer_settle(struct vthread_timer *vthread_timer)
{
    if (!makes_passes(vthread_timer))
        return UINT64_MAX;
    if (vthread_timer->done_ticks ==
        vthread_timer->tick) /* else a pass is under way, which emitted as it began */
        vthread_timer->awaited = vthread_samples_emit(vthread_timer->sightings);
    return min_u64(vthread_timer->awaited, vthread_timer->done_ticks);
}

void vthread_timer_report(const struct vthread_timer *vthread_timer, const struct batch_sink *sink)
{
    if (vthread_timer)
        vthread_samples_report(vthread_timer->sightings, sink);
}

void vthread_timer_move(struct vthread_timer *vthread_timer, struct stack_compaction *move)
{
    if (vthread_timer)
        vthread_samples_move(vthread_timer->sightings, move);
}

struct vthread_stats vthread_timer_facts(const struct vthread_timer *vthread_timer)
{
    struct vthread_stats facts = vthread_timer ? vthread_timer->facts : (struct vthread_stats){0};
    facts.done_ticks = makes_passes(vthread_timer) ? vthread_timer->done_ticks : UINT64_MAX;
    return facts;
}
