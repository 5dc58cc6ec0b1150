/* What the samplers emit: consecutive ticks that one thread spent under one name, in one stack and state. */
#pragma once

#include "filter/thread_set.h"
#include "jvmti/jvm.h"
#include "profile/profile.h"

struct lock_chain;
struct request_report;

/* Its ids are valid until the next compaction. Texts are ids in the sampler's struct label_texts, and stacks
 * are ids in its struct stack_table. */
struct sample_batch {
    /* Always has the names of the thread and of a lock's owner, and never LABEL_OWNER_OUTSIDE. Each
     * recording decides on those by its own options and filter. */
    struct label_ids labels;
    const struct lock_chain *chain; /* whom the thread waits for, unless the labels say all; or NULL */
    struct match_state match_state;
    filter_bits owner_matches; /* the filters that the lock's owner matches */
    uint32_t stack;            /* STACK_ROOT while the thread matches no filter */
    struct tick_range when;
    uint64_t ticks; /* when.length, times the weight of a virtual thread that represents several */
};

struct batch_sink {
    void *context;
    void (*add_batch)(void *context, const struct sample_batch *batch);
    void (*add_request)(void *context, const struct request_report *report); /* NULL if none is wanted */
    /* As profile_set_home and profile_add_cpu, with ids for the texts. These two may be NULL in a sink that
     * only gets a report of open batches. */
    void (*set_home)(void *context, uint32_t pool, uint32_t home);
    void (*add_cpu)(void *context, filter_bits matches, uint32_t pool, const struct jvm_cpu_times *added);
    /* Tells of the lock that a virtual thread waits for. May be NULL. */
    void (*add_virtual_waiter)(void *context, const struct jvm_lock *lock, filter_bits matches);
};
