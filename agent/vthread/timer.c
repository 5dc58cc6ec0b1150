#include "agent/vthread/timer.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "agent/sample/timer_thread.h"
#include "agent/vthread/sampler.h"
#include "base/clock.h"
#include "base/minmax.h"
#include "base/sync.h"

struct vthread_timer {
    struct tick_schedule schedule;
    bool in_use_at_start; /* the application had virtual threads when the schedule began */

    /* Protected by select_lock: */
    struct vthread_sampler sampler;
    bool has_begun; /* jvm_virtual_begin has succeeded, and begun_timers counts this timer */

    /* Protected by the sampler lock: */
    struct vthread_samples *samples;
    struct timer_thread *thread; /* NULL until the application uses virtual threads */
    bool is_stopped;
    struct vthread_stats stats;
    uint64_t next_tick;     /* the first that no pass has begun. Once it runs, only the thread changes it */
    uint64_t first_pending; /* the latest result of vthread_samples_emit */
};

/* Only one thread at a time may select virtual threads. This lock is held across calls into the JVM, so the
 * code that writes the profile at exit must not take it. Take it before the sampler lock. */
static struct ticket_lock select_lock = TICKET_LOCK_INITIALIZER;
static int begun_timers; /* protected by select_lock */

struct vthread_timer *vthread_timer_new(const struct sampler_config *config, struct thread_set *threads,
                                        struct vthread_samples *samples)
{
    struct vthread_timer *timer = calloc(1, sizeof *timer);
    if (!timer)
        return NULL;
    timer->schedule = config->schedule;
    timer->in_use_at_start = jvm_virtual_in_use();
    timer->samples = samples;
    if (!vthread_sampler_init(&timer->sampler, config, threads, samples)) {
        vthread_timer_free(timer);
        return NULL;
    }
    return timer;
}

void vthread_timer_stop(struct vthread_timer *timer)
{
    if (!timer)
        return;
    sampler_lock_acquire();
    struct timer_thread *thread = timer->thread;
    timer->is_stopped = true;
    sampler_lock_release();
    if (thread)
        timer_thread_stop(thread, 100 * NS_PER_MS);
}

void vthread_timer_free(struct vthread_timer *timer)
{
    if (!timer)
        return;
    timer_thread_free(timer->thread);
    ticket_lock_acquire(&select_lock);
    if (timer->has_begun && --begun_timers == 0)
        jvm_virtual_end();
    ticket_lock_release(&select_lock);
    vthread_sampler_clear(&timer->sampler);
    free(timer);
}

bool vthread_timer_has_failed(const struct vthread_timer *timer)
{
    return timer && *timer->stats.failure.message;
}

void vthread_timer_count(struct vthread_timer *timer)
{
    if (!timer || !jvm_virtual_in_use())
        return;
    ticket_lock_acquire(&select_lock);
    sampler_lock_acquire();
    bool has_failed = vthread_timer_has_failed(timer);
    sampler_lock_release();

    struct error failure = {0};
    if (!has_failed && !timer->has_begun) {
        timer->has_begun = jvm_virtual_begin(&failure);
        begun_timers += timer->has_begun;
    }
    if (timer->has_begun)
        vthread_sampler_count(&timer->sampler, (uint64_t)monotonic_ns());

    sampler_lock_acquire();
    timer->stats.began = timer->has_begun;
    timer->stats.sees_all = timer->has_begun && jvm_virtual_all_tracked();
    if (*failure.message)
        timer->stats.failure = failure;
    sampler_lock_release();
    ticket_lock_release(&select_lock);
}

static bool sampling_has_begun(const struct vthread_timer *timer)
{
    sampler_lock_acquire();
    bool began = timer->stats.began;
    sampler_lock_release();
    return began;
}

static bool attach_thread(void *context)
{
    struct vthread_timer *timer = context;
    struct error err;
    if (!jvm_attach_agent_thread(&err)) {
        sampler_lock_acquire();
        timer->stats.failure = err;
        sampler_lock_release();
        return false;
    }
    if (!sampling_has_begun(timer))
        vthread_timer_count(timer);
    if (!sampling_has_begun(timer)) {
        jvm_detach_agent_thread();
        return false;
    }
    return true;
}

static void detach_thread(void *context)
{
    (void)context;
    jvm_detach_agent_thread();
}

/* One pass, which covers all ticks that are due. */
static void run_pass(struct vthread_timer *timer)
{
    ticket_lock_acquire(&select_lock);
    sampler_lock_begin_vthread_pass();
    uint64_t due = ticks_due_by(&timer->schedule, monotonic_ns());
    sampler_lock_acquire();
    timer->first_pending =
        vthread_samples_begin_pass(timer->samples, timer->next_tick, due - timer->next_tick);
    timer->next_tick = due;
    sampler_lock_release();

    vthread_sampler_pass(&timer->sampler, random_at(timer->schedule.seed + 1, due));

    sampler_lock_acquire();
    timer->stats.done_ticks = due;
    timer->stats.max_weight = timer->sampler.max_weight;
    timer->stats.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler_lock_release();
    sampler_lock_end_vthread_pass();
    ticket_lock_release(&select_lock);
}

static int64_t on_timer(void *context)
{
    struct vthread_timer *timer = context;
    if (monotonic_ns() >= tick_time_ns(&timer->schedule, timer->next_tick))
        run_pass(timer);
    return tick_time_ns(&timer->schedule, timer->next_tick);
}

void vthread_timer_start_if_needed(struct vthread_timer *timer)
{
    if (!timer || timer->thread || timer->is_stopped || vthread_timer_has_failed(timer) ||
        !jvm_virtual_in_use())
        return;
    /* Unless virtual threads were there from the start, the first ones appeared since the previous tick. */
    uint64_t due = ticks_due_by(&timer->schedule, monotonic_ns());
    timer->next_tick = timer->in_use_at_start || due == 0 ? 0 : due - 1;
    timer->stats.done_ticks = timer->next_tick;
    struct timer_task task = {
        .thread_name = "wallprof-survey",
        .context = timer,
        .begin = attach_thread,
        .run = on_timer,
        .end = detach_thread,
    };
    timer->thread = timer_thread_start(&task, &timer->stats.failure);
}

static bool makes_passes(const struct vthread_timer *timer)
{
    return timer && timer->thread && !vthread_timer_has_failed(timer);
}

uint64_t vthread_timer_flush(struct vthread_timer *timer)
{
    if (!makes_passes(timer))
        return UINT64_MAX;
    bool pass_under_way = timer->stats.done_ticks != timer->next_tick;
    if (!pass_under_way) /* a pass emits the earlier samples when it begins */
        timer->first_pending = vthread_samples_emit(timer->samples);
    return min_u64(timer->first_pending, timer->stats.done_ticks);
}

struct vthread_stats vthread_timer_stats(const struct vthread_timer *timer)
{
    struct vthread_stats stats = timer ? timer->stats : (struct vthread_stats){0};
    if (!makes_passes(timer))
        stats.done_ticks = UINT64_MAX;
    return stats;
}
