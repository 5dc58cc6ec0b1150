/* Garbage collection for the stack table and the label texts, which never remove an entry by themselves.
 *
 * The engine makes an empty table, and has every holder of ids call the functions below on each of them.
 * Those copy the entry and change the id. The new table then replaces the old one. One compaction renews
 * either the stacks or the texts, and leaves the ids of the other kind as they are. */
#pragma once

#include "agent/sample/label_texts.h"
#include "profile/stack/stack_remap.h"

struct compaction {
    uint32_t serial;           /* above 0; lets an object with several holders be remapped only once */
    struct stack_remap stacks; /* zeroed if the stacks stay */
    const struct label_texts *old_texts;
    struct label_texts *new_texts; /* NULL if the texts stay */
};

static inline void compaction_remap_stack(struct compaction *compaction, uint32_t *id)
{
    if (compaction->stacks.to)
        *id = stack_remap_id(&compaction->stacks, *id);
}

static inline void compaction_remap_text(struct compaction *compaction, uint32_t *id)
{
    if (compaction->new_texts)
        *id = label_texts_intern(compaction->new_texts, label_texts_get(compaction->old_texts, *id));
}
