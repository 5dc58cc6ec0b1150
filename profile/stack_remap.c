#include "profile/stack_remap.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "profile/model.h"

static bool reserve(struct stack_remap *remap, uint32_t stack)
{
    if (stack < remap->capacity)
        return true;
    size_t capacity = remap->from->tree.nodes.capacity;
    uint32_t *copies = realloc(remap->copies, capacity * sizeof *copies);
    if (!copies) {
        oom_note();
        return false;
    }
    memset(copies + remap->capacity, 0, (capacity - remap->capacity) * sizeof *copies);
    remap->copies = copies;
    remap->capacity = capacity;
    return true;
}

static uint32_t copy_leaf(const struct stack_remap *remap, uint32_t stack, uint32_t caller)
{
    const struct string_table *names = &remap->from->tree.names;
    const struct frame *frame = frame_at(remap->from, node_at(remap->from, stack)->frame);
    return profile_push(remap->to, caller,
                        &(struct profile_frame){strings_text(names, frame->function),
                                                strings_text(names, frame->file), (int32_t)frame->line});
}

uint32_t stack_remap_id(struct stack_remap *remap, uint32_t stack)
{
    if (remap->to->borrows_tree)
        return stack; /* see profile_borrow_tree */
    if (stack <= STACK_OVERFLOW || !reserve(remap, stack))
        return stack == STACK_ROOT ? STACK_ROOT : STACK_OVERFLOW;
    /* On the way to the root, each frame that has no copy holds the way back instead. */
    uint32_t *copies = remap->copies;
    uint32_t callee = STACK_ROOT;
    uint32_t at = stack;
    for (; at != STACK_ROOT && copies[at] == STACK_ROOT; at = node_at(remap->from, at)->parent) {
        copies[at] = callee;
        callee = at;
    }
    uint32_t copy = copies[at];
    while (callee != STACK_ROOT) {
        at = callee;
        callee = copies[at];
        copies[at] = copy = copy_leaf(remap, at, copy);
    }
    return copy;
}

void stack_remap_clear(struct stack_remap *remap)
{
    free(remap->copies);
    *remap = (struct stack_remap){remap->from, remap->to, NULL, 0};
}
