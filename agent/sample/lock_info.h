/* What threads wait for, and who has it, as the lookups of one pass found them. Both structs are
 * reference-counted, and shared by the batches of all threads that waited then. The sampler lock protects
 * them.
 *
 * As in jvmti/jvm/locks.h, a lock is anything that has an owner: also a task, a thread or a connection pool.
 */
#pragma once

#include "agent/sample/compaction.h"
#include "agent/sample/sample_batch.h"
#include "profile/wait/hop.h"

/* One lock and its owner. */
struct lock_info {
    size_t references;
    /* Without previous, end and is_outside. A running owner's stack, and the method that took the lock, are
     * set only once its signal's result has been collected. */
    struct hop_ids labels;
    uintptr_t address; /* of the lock, at the lookup */
    struct jvm_thread owner;
    filter_bits owner_matches;
    uint32_t compaction_serial; /* of the latest compaction that remapped the labels */
};

/* A lock, the lock that its owner waits for, and so on. Only a chain of one hop may lack an owner. */
struct lock_chain {
    size_t references;
    enum chain_end end;
    size_t count; /* above 0 */
    struct lock_info *hops[MAX_HOPS];
};

/* Has one reference. The caller sets the other members. NULL if memory is short. */
struct lock_info *lock_info_new(const struct hop_ids *labels);

/* A copy of *hops that has one reference, and retains each hop. NULL if memory is short. */
struct lock_chain *lock_chain_new(const struct lock_chain *hops);

/* All of the following accept NULL as their first argument. */
struct lock_info *lock_info_retain(struct lock_info *info);
void lock_info_release(struct lock_info *info);
bool lock_info_has_labels(const struct lock_info *info, const struct hop_ids *labels);
void lock_info_remap(struct lock_info *info, struct compaction *compaction);

/* Whether the info names a thread, and not only a pool or nobody. */
bool lock_info_has_thread(const struct lock_info *info);

struct lock_chain *lock_chain_retain(struct lock_chain *chain);
void lock_chain_release(struct lock_chain *chain);
bool lock_chain_equals(const struct lock_chain *chain, const struct lock_chain *other);
void lock_chain_remap(struct lock_chain *chain, struct compaction *compaction);

bool lock_chain_has_hop(const struct lock_chain *chain, const struct lock_info *info);

/* For a chain whose rest the GC hides: takes that rest from the earlier chain, if it led through the same
 * thread. earlier may be NULL. Retains nothing. */
void lock_chain_keep_rest(struct lock_chain *chain, const struct lock_chain *earlier);

/* Adds the labels of a real lock and its owner to batch, and the chain if the labels do not say all. */
void lock_chain_label_batch(const struct lock_chain *chain, struct sample_batch *batch);
