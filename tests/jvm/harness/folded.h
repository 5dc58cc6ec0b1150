/* A profile read from a collapsed file. */
#pragma once

#include <stddef.h>

#include "tests/jvm/harness/support.h"

struct folded_line {
    const char *owner; /* the pool or thread, without its brackets */
    const char *stack; /* ";root;...;leaf;" */
    int64_t ticks;
};

struct folded {
    int64_t interval_ns;
    size_t count;
    struct folded_line *lines;

    /* window_end sets these: */
    double stalled_percent; /* how much of the time the machine stalled */
    double late_percent;    /* how many of the ticks the sampler missed */
};

/* Every line must be well formed. The format does not hold the interval. */
struct folded *folded_read(const char *path, int interval_ms);

/* The ticks of owner (NULL for all) whose stack holds part (NULL for all), such as ";GroundTruth.first;". */
int64_t ticks_of(const struct folded *profile, const char *owner, const char *part);

int owner_count(const struct folded *profile);

/* The profile must have exactly these owners, given in the file's order as "[a] [b]". */
void expect_owners(const struct folded *profile, const char *owners);

/* owner must have time, and all of it in stacks that hold part. */
void expect_always_in(const struct folded *profile, const char *owner, const char *part);
