/* Finds the pool that a worker belongs to although it takes a new name for each task. That is the pool of the
 * name under which it is idle or, if it never is, of the name that it comes back to. */
#pragma once

#include "agent/sample/sample_batch.h"
#include "filter/thread_set.h"

struct origin_pool; /* NULL for a thread that has had one name */

/* The name that a thread gives up. */
struct name_period {
    struct thread_change *identity;
    bool was_idle;
    bool from_birth; /* so it is no task's */
};

/* Takes over past->identity. Tells sink of the earlier names once it knows the home. If memory is short, the
 * home stays unknown. */
void home_rename(struct origin_pool **home, const struct name_period *past, const struct thread_change *next,
                 const struct batch_sink *sink);

const char *home_pool(const struct origin_pool *home); /* NULL while it is not known */
void home_free(struct origin_pool *home);
