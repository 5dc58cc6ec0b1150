/* The settings and shared tables that a sampler of platform or virtual threads works with. */
#pragma once

#include "agent/sample/lock_owners.h"
#include "agent/sample/peers.h"
#include "agent/sample/sample_batch.h"
#include "agent/sample/stack_table.h"
#include "agent/sample/tick_schedule.h"

struct request_tracker;

/* All that the pointers point to must outlive the sampler. */
struct sampler_config {
    struct tick_schedule schedule;
    bool native; /* sample native frames too */
    struct stack_table *stacks;
    struct label_texts *texts;
    struct peers *peers;
    struct lock_owners *owners;       /* for this sampler alone; NULL with owners=off */
    struct request_tracker *requests; /* NULL in the fallback, which looks at a thread too seldom */
    struct batch_sink sink;
};
