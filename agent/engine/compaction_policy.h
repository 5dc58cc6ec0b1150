/* Decides when an engine compacts its stack table and its label texts (see sample/compaction.h).
 *
 * The tables need only what the threads refer to now. Other entries stay for a while, because naming a stack
 * again is expensive. A table is compacted when it has grown by some slack, or by half if that is more. */
#pragma once

#include "agent/sample/stack_table.h"

/* Starts zeroed. */
struct compaction_policy {
    size_t memlimit_bytes;   /* the highest of any recording so far */
    size_t live_stack_bytes; /* the size of each table after its latest compaction */
    size_t live_text_bytes;
    int64_t next_retry_ns; /* for a stack table that stays nearly full */
};

bool stacks_need_compaction(const struct compaction_policy *policy, const struct stack_table *stacks);
bool texts_need_compaction(const struct compaction_policy *policy, const struct label_texts *texts);

/* Whether the unused stacks are the larger part of the table. */
bool stacks_are_mostly_unused(const struct compaction_policy *policy, const struct stack_table *stacks);

/* Call it after a compaction of the stacks that began at start_ns. */
void note_stack_compaction(struct compaction_policy *policy, const struct stack_table *stacks,
                           int64_t start_ns);

/* How much more memory the tables may take, at most, until and during their next compactions. */
size_t growth_until_compaction(const struct compaction_policy *policy, const struct stack_table *stacks,
                               const struct label_texts *texts);
