/* Picks one busy thread of each pool, so that the pool's executor can be read. */
#pragma once

#include "agent/engine/engine.h"

enum { MAX_BUSY_WORKERS = 32 };

struct busy_workers {
    size_t count;
    struct busy_worker {
        struct jvm_thread thread;
        char *pool;
    } at[MAX_BUSY_WORKERS];
};

/* Picks at random among the platform threads that match the filter or were renamed out of it. Call it with
 * the sampler lock. If memory is short, pools are left out. */
void engine_pick_busy_workers(const struct engine *engine, filter_bits filter, struct busy_workers *workers);
void busy_workers_clear(struct busy_workers *workers);
