/* What the sampler emits: a stretch of ticks that one thread spent under one name, in one stack. */
#pragma once

#include <stdint.h>

struct span {
    const char *name; /* valid during the call only */
    const char *pool;
    uint32_t stack; /* an id from the sampler's stack table */
    uint64_t first_tick;
    uint64_t ticks;
};

struct span_sink {
    void *context;
    void (*take)(void *context, const struct span *span);
};
