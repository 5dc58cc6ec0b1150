#include "agent/sample/thread_sample.h"

struct sample_batch thread_sample_batch(const struct thread_sample *sample)
{
    struct sample_batch batch = {
        .labels.values = {[LABEL_POOL] = sample->pool,
                          [LABEL_THREAD] = sample->thread,
                          [LABEL_HOME] = sample->home,
                          [LABEL_STATE] = sample->snapshot.state,
                          [LABEL_IDLE] = thread_snapshot_is_idle(sample->snapshot),
                          [LABEL_IDLE_INFERRED] = thread_snapshot_is_inferred_idle(sample->snapshot),
                          [LABEL_PEER] = sample->snapshot.peer,
                          [LABEL_PEER_ACCEPTED] = sample->snapshot.peer_accepted,
                          [LABEL_ENDPOINT] = sample->endpoint,
                          [LABEL_CONTEXT] = sample->context},
        .stack = sample->snapshot.stack,
    };
    lock_chain_label_batch(sample->lock, &batch);
    return batch;
}

bool thread_sample_equals(const struct thread_sample *a, const struct thread_sample *b)
{
    if (a->thread != b->thread || a->home != b->home || a->endpoint != b->endpoint ||
        a->context != b->context)
        return false;
    return a->lock == b->lock && thread_snapshot_equals(a->snapshot, b->snapshot);
}

void thread_sample_remap(struct thread_sample *sample, struct compaction *compaction)
{
    compaction_remap_text(compaction, &sample->pool);
    compaction_remap_text(compaction, &sample->thread);
    compaction_remap_text(compaction, &sample->home);
    compaction_remap_text(compaction, &sample->endpoint);
    compaction_remap_text(compaction, &sample->context);
    compaction_remap_text(compaction, &sample->snapshot.peer);
    compaction_remap_stack(compaction, &sample->snapshot.stack);
    lock_chain_remap(sample->lock, compaction);
}
