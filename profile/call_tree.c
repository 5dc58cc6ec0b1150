/* A profile's stacks. */
#include <string.h>

#include "base/text.h"
#include "profile/model.h"

#define TRUNCATED_NAME "[truncated]"
#define UNKNOWN_PREFIX "[unknown"

static uint32_t intern_frame(struct profile *profile, const struct profile_frame *frame)
{
    struct call_tree *tree = &profile->tree;
    struct mem_budget room = room_for_stacks(profile);
    struct frame row = {.line = frame->line > 0 ? (uint32_t)frame->line : 0};
    row.function = strings_intern(&tree->names, frame->function, room);
    row.file = strings_intern(&tree->names, frame->file, room);
    if (row.function == NO_ID || row.file == NO_ID)
        return NO_ID;
    return table_intern(&tree->frames, &row, room);
}

static enum root_kind kind_of_root(const struct profile *profile, uint32_t frame)
{
    const char *function = strings_text(&profile->tree.names, frame_at(profile, frame)->function);
    if (strcmp(function, TRUNCATED_NAME) == 0)
        return ROOT_TRUNCATED;
    return starts_with(function, UNKNOWN_PREFIX) ? ROOT_UNKNOWN : ROOT_PLAIN;
}

static uint32_t intern_node(struct profile *profile, uint32_t caller, uint32_t frame)
{
    if (frame == NO_ID)
        return NO_ID;
    struct node node = *node_at(profile, caller);
    node.parent = caller;
    node.frame = frame;
    node.depth++;
    if (caller == STACK_ROOT)
        node.root_kind = kind_of_root(profile, frame) & 3U;
    uint32_t stack = table_intern(&profile->tree.nodes, &node, room_for_stacks(profile));
    if (stack != NO_ID && node.depth > profile->tree.max_depth)
        profile->tree.max_depth = node.depth;
    return stack;
}

static uint32_t or_overflow(uint32_t stack)
{
    return stack == NO_ID ? STACK_OVERFLOW : stack;
}

bool call_tree_seed(struct profile *profile)
{
    const struct node root = {.parent = NO_ID, .frame = NO_ID};
    const struct profile_frame overflow = {OVERFLOW_NAME, "", 0};
    return table_intern(&profile->tree.nodes, &root, room_for_stacks(profile)) == STACK_ROOT &&
           intern_node(profile, STACK_ROOT, intern_frame(profile, &overflow)) == STACK_OVERFLOW;
}

uint32_t profile_push(struct profile *profile, uint32_t caller, const struct profile_frame *frame)
{
    if (caller == STACK_OVERFLOW)
        return STACK_OVERFLOW;
    return or_overflow(intern_node(profile, caller, intern_frame(profile, frame)));
}

uint32_t call_tree_push(struct profile *profile, uint32_t caller, uint32_t frame)
{
    return or_overflow(intern_node(profile, caller, frame));
}

uint32_t profile_cut(struct profile *profile, uint32_t stack, uint32_t depth)
{
    const struct node *leaf = node_at(profile, stack);
    uint32_t frames = leaf->root_kind == ROOT_TRUNCATED ? leaf->depth - 1U : leaf->depth;
    if (stack == STACK_OVERFLOW || frames <= depth)
        return stack;

    /* A node leads only to its caller, so the frames are gathered in batches, the outermost batch first. */
    enum { BATCH = 1024 };
    uint32_t batch[BATCH];
    uint32_t cut = profile_push(profile, STACK_ROOT, &(struct profile_frame){TRUNCATED_NAME, "", 0});
    for (uint32_t left = depth; left > 0 && cut != STACK_OVERFLOW;) {
        uint32_t at = stack;
        for (uint32_t i = 0; i < left; i++, at = node_at(profile, at)->parent)
            batch[i % BATCH] = node_at(profile, at)->frame;
        for (uint32_t i = 0; i < BATCH && left > 0 && cut != STACK_OVERFLOW; i++)
            cut = call_tree_push(profile, cut, batch[--left % BATCH]);
    }
    return cut;
}
