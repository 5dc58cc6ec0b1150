/* The thread that runs a sampler's passes on time, each in its turn (turn.h). It never calls into the JVM, so
 * a GC pause does not hold it up. */
#pragma once

#include "agent/platform/sampler.h"

struct ticker;

struct ticker_hook {
    void *context;
    void (*after_pass)(void *context); /* may be NULL; must not wait */
};

/* sampler and threads must outlive it. NULL, with err set, on failure. */
struct ticker *ticker_start(struct sampler *sampler, struct thread_set *threads,
                            const struct ticker_hook *hook, struct error *err);
void ticker_free(struct ticker *ticker); /* stops it; accepts NULL */

/* Takes the turn and brings the sampler up to now, until ticker_resume. Ticks that are missed meanwhile are
 * counted afterwards. */
void ticker_pause(struct ticker *ticker);
void ticker_resume(struct ticker *ticker);

/* Whether the passes have ended because memory was short. Any thread may ask. */
bool ticker_failed(struct ticker *ticker);

/* The CPU time that the thread has used. */
int64_t ticker_cpu_ns(const struct ticker *ticker);
