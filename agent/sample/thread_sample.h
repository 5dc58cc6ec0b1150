/* All that a sample knows of a thread: its names, its request's labels, where it is and whom it waits for. */
#pragma once

#include "agent/sample/lock_info.h"
#include "agent/sample/thread_snapshot.h"

/* The texts are ids in struct label_texts. */
struct thread_sample {
    uint32_t pool, thread, home;
    uint32_t endpoint, context;
    struct thread_snapshot snapshot;
    struct lock_chain *lock; /* may be NULL. Whoever keeps the sample retains it */
};

/* A batch with the sample's labels and stack. The caller sets its filters and its ticks. */
struct sample_batch thread_sample_batch(const struct thread_sample *sample);

bool thread_sample_equals(const struct thread_sample *a, const struct thread_sample *b);
void thread_sample_remap(struct thread_sample *sample, struct compaction *compaction);
