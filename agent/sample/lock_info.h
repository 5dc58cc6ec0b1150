/* A lock and its owner, as one lookup found them. It is reference-counted, and shared by the batches of all
 * threads that waited for the lock then. The sampler lock protects it. */
#pragma once

#include "agent/sample/compaction.h"
#include "agent/sample/sample_batch.h"

/* Values as in struct label_ids, so 0 means absent. */
struct lock_labels {
    uint32_t type;
    uint32_t owner_pool;
    uint32_t owner_thread;
    uint32_t owner_state;
    uint32_t owner_peer;
    uint32_t owner_stack; /* for a running owner, set only once its signal's result has been collected */
    uint32_t taken_in;    /* likewise */
};

struct lock_info {
    size_t references;
    struct lock_labels labels;
    uintptr_t address; /* of the lock, at the lookup */
    struct jvm_thread owner;
    filter_bits owner_matches;
    uint32_t compaction_serial; /* of the latest compaction that remapped the labels */
};

/* Has one reference. The caller sets the other members. NULL if memory is short. */
struct lock_info *lock_info_new(const struct lock_labels *labels);

/* All of the following accept NULL. */
struct lock_info *lock_info_retain(struct lock_info *info);
void lock_info_release(struct lock_info *info);

bool lock_info_has_labels(const struct lock_info *info, const struct lock_labels *labels);

/* Adds the labels of the lock and its owner to batch. */
void lock_info_label_batch(const struct lock_info *info, struct sample_batch *batch);

void lock_info_remap(struct lock_info *info, struct compaction *compaction);
