/* The thread that runs a sampler's passes on time, each in its turn (turn.h). It never calls into the JVM, so
 * a GC pause does not hold it up. */
#pragma once

#include "agent/platform/sampler.h"

struct timer_thread;

struct timer_thread_hook {
    void *context;
    void (*after_pass)(void *context); /* may be NULL; must not wait */
};

/* sampler and threads must outlive it. NULL, with err set, on failure. */
struct timer_thread *timer_thread_start(struct sampler *sampler, struct thread_set *threads,
                                        const struct timer_thread_hook *hook, struct error *err);
void timer_thread_free(struct timer_thread *ticker); /* stops it; accepts NULL */

/* Takes the turn and brings the sampler up to now, until timer_thread_resume. Ticks that are missed meanwhile
 * are counted afterwards. */
void timer_thread_pause(struct timer_thread *ticker);
void timer_thread_resume(struct timer_thread *ticker);

/* Whether the passes have ended because memory was short. Any thread may ask. */
bool timer_thread_failed(struct timer_thread *ticker);

/* The CPU time that the thread has used. */
int64_t timer_thread_cpu_ns(const struct timer_thread *ticker);
