#include "profile/stack/stack_remap.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

/* Gives the map an entry for each row of table. False if memory is short. */
static bool cover(struct id_map *map, const struct intern_table *table)
{
    if (table->count <= map->capacity)
        return true;
    uint32_t *ids = realloc(map->ids, table->capacity * sizeof *ids);
    if (!ids)
        return false;
    memset(ids + map->capacity, 0, (table->capacity - map->capacity) * sizeof *ids);
    *map = (struct id_map){ids, table->capacity};
    return true;
}

/* NO_ID if the frame does not fit. It is tried again the next time, since the budget may have grown. */
static uint32_t copy_frame(struct stack_remap *remap, uint32_t id)
{
    uint32_t *copy = &remap->frames.ids[id];
    if (*copy == 0 || *copy == NO_ID) {
        const struct string_table *names = &remap->from->names;
        const struct frame *frame = call_tree_frame(remap->from, id);
        struct profile_frame named = {.function = strings_text(names, frame->function),
                                      .file = strings_text(names, frame->file),
                                      .line = (int32_t)frame->line};
        *copy = call_tree_intern_call(remap->to, &named, remap->keeps_bci ? frame->bci : 0);
    }
    return *copy;
}

uint32_t stack_remap_id(struct stack_remap *remap, uint32_t stack)
{
    const struct call_tree *from = remap->from;
    if (stack == STACK_ROOT || stack == STACK_OVERFLOW)
        return stack;
    if (stack < remap->stacks.capacity && remap->stacks.ids[stack] != STACK_ROOT)
        return remap->stacks.ids[stack];
    if (!cover(&remap->stacks, &from->nodes) || !cover(&remap->frames, &from->frames)) {
        oom_note();
        return STACK_OVERFLOW;
    }
    /* Walk towards the root until a stack has a copy. To find the way back without recursion, store each
     * stack's callee in the stack's empty entry of the map. */
    uint32_t *copies = remap->stacks.ids;
    uint32_t callee = STACK_ROOT;
    uint32_t at = stack;
    for (; at != STACK_ROOT && copies[at] == STACK_ROOT; at = call_tree_node(from, at)->parent) {
        copies[at] = callee;
        callee = at;
    }
    uint32_t copy = copies[at];
    while (callee != STACK_ROOT) {
        at = callee;
        callee = copies[at];
        if (copy != STACK_OVERFLOW)
            copy = call_tree_push_id(remap->to, copy, copy_frame(remap, call_tree_node(from, at)->frame));
        copies[at] = copy;
    }
    return copy;
}

void stack_remap_clear(struct stack_remap *remap)
{
    free(remap->stacks.ids);
    free(remap->frames.ids);
    *remap = (struct stack_remap){.from = remap->from, .to = remap->to, .keeps_bci = remap->keeps_bci};
}
