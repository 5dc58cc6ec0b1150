/* Infers the real pool of a worker that renames itself for each task, as in
 * "exec-3" -> "GET /orders" -> "exec-3". We use the name it has while idle. If it is never idle, we use the
 * name it keeps returning to. Users see the result as the label thread_home. */
#pragma once

#include "agent/sample/compaction.h"
#include "agent/sample/sample_batch.h"

struct origin_pool; /* NULL for a thread that was never renamed */

/* The time for which a thread has one name. */
struct name_period {
    uint32_t thread; /* with pool, ids in struct label_texts */
    uint32_t pool;
    int64_t start_ns;
    bool was_idle;      /* some sample found the thread idle under this name */
    bool is_birth_name; /* the thread was started with this name, so it is not a task's name */
};

/* Once the origin is known, tells sink that the pools of the earlier names belong to it. Allocates *origin at
 * the first rename; if memory is short, the origin stays unknown. */
void origin_pool_note_rename(struct origin_pool **origin, const struct name_period *ended,
                             const struct name_period *next, struct label_texts *texts,
                             const struct batch_sink *sink);

/* These three accept NULL. */
uint32_t origin_pool_name(const struct origin_pool *origin); /* NO_TEXT while it is not known */
void origin_pool_remap(struct origin_pool *origin, struct compaction *compaction);
void origin_pool_free(struct origin_pool *origin);

void name_period_remap(struct name_period *period, struct compaction *compaction);
