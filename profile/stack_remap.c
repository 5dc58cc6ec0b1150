#include "profile/stack_remap.h"

#include <stdlib.h>
#include <string.h>

#include "profile/model.h"

static bool reserve(struct graft *graft, uint32_t stack)
{
    if (stack < graft->capacity)
        return true;
    size_t capacity = graft->from->tree.nodes.capacity;
    uint32_t *copies = realloc(graft->copies, capacity * sizeof *copies);
    if (!copies) {
        graft->to->totals.starved = true;
        return false;
    }
    memset(copies + graft->capacity, 0, (capacity - graft->capacity) * sizeof *copies);
    graft->copies = copies;
    graft->capacity = capacity;
    return true;
}

static uint32_t copy_leaf(const struct graft *graft, uint32_t stack, uint32_t caller)
{
    const struct strings *names = &graft->from->tree.names;
    const struct frame *frame = frame_at(graft->from, node_at(graft->from, stack)->frame);
    return profile_push(graft->to, caller,
                        &(struct profile_frame){strings_text(names, frame->function),
                                                strings_text(names, frame->file), (int32_t)frame->line});
}

uint32_t graft_stack(struct graft *graft, uint32_t stack)
{
    if (graft->to->borrows_tree)
        return stack; /* see profile_borrow_tree */
    if (stack <= STACK_OVERFLOW || !reserve(graft, stack))
        return stack == STACK_ROOT ? STACK_ROOT : STACK_OVERFLOW;
    /* On the way to the root, each frame that has no copy holds the way back instead. */
    uint32_t *copies = graft->copies;
    uint32_t callee = STACK_ROOT;
    uint32_t at = stack;
    for (; at != STACK_ROOT && copies[at] == STACK_ROOT; at = node_at(graft->from, at)->parent) {
        copies[at] = callee;
        callee = at;
    }
    uint32_t copy = copies[at];
    while (callee != STACK_ROOT) {
        at = callee;
        callee = copies[at];
        copies[at] = copy = copy_leaf(graft, at, copy);
    }
    return copy;
}

void graft_clear(struct graft *graft)
{
    free(graft->copies);
    *graft = (struct graft){graft->from, graft->to, NULL, 0};
}
