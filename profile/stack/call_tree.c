#include "profile/stack/call_tree.h"

#include <string.h>

#include "base/special_frames.h"
#include "base/text.h"

uint32_t call_tree_intern_call(struct call_tree *tree, const struct profile_frame *frame, uint32_t bci)
{
    struct frame row = {.line = frame->line > 0 ? (uint32_t)frame->line : 0, .bci = bci};
    row.function = strings_intern(&tree->names, frame->function, tree->budget);
    row.file = strings_intern(&tree->names, frame->file, tree->budget);
    if (row.function == NO_ID || row.file == NO_ID)
        return NO_ID;
    return table_intern(&tree->frames, &row, tree->budget);
}

uint32_t call_tree_intern_frame(struct call_tree *tree, const struct profile_frame *frame)
{
    return call_tree_intern_call(tree, frame, 0);
}

static enum root_kind kind_of_root(const struct call_tree *tree, uint32_t frame)
{
    const char *function = strings_text(&tree->names, call_tree_frame(tree, frame)->function);
    if (strcmp(function, TRUNCATED_FRAME) == 0)
        return ROOT_TRUNCATED;
    return starts_with(function, UNKNOWN_FRAME_PREFIX) ? ROOT_UNKNOWN : ROOT_PLAIN;
}

uint32_t call_tree_push_id(struct call_tree *tree, uint32_t caller, uint32_t frame)
{
    if (frame == NO_ID)
        return STACK_OVERFLOW;
    struct node node = *call_tree_node(tree, caller);
    node.parent = caller;
    node.frame = frame;
    node.depth++;
    if (caller == STACK_ROOT)
        node.root_kind = kind_of_root(tree, frame) & 3U;
    uint32_t stack = table_intern(&tree->nodes, &node, tree->budget);
    if (stack == NO_ID)
        return STACK_OVERFLOW;
    if (node.depth > tree->max_depth)
        tree->max_depth = node.depth;
    return stack;
}

uint32_t call_tree_push(struct call_tree *tree, uint32_t caller, const struct profile_frame *frame)
{
    if (caller == STACK_OVERFLOW)
        return STACK_OVERFLOW;
    return call_tree_push_id(tree, caller, call_tree_intern_frame(tree, frame));
}

struct call_tree call_tree_empty(void)
{
    struct call_tree tree = {
        .names = strings_empty(),
        .frames = EMPTY_TABLE(struct frame, 4),
        .nodes = EMPTY_TABLE(struct node, 2),
    };
    tree.nodes.is_tree = true;
    return tree;
}

bool call_tree_init(struct call_tree *tree, struct mem_budget budget)
{
    *tree = call_tree_empty();
    tree->budget = budget;
    const struct node root = {.parent = NO_ID, .frame = NO_ID};
    if (table_intern(&tree->nodes, &root, budget) != STACK_ROOT)
        return false;
    call_tree_push(tree, STACK_ROOT, &(struct profile_frame){OVERFLOW_NAME, "", 0});
    return tree->nodes.count == STACK_OVERFLOW + 1;
}

void call_tree_clear(struct call_tree *tree)
{
    strings_clear(&tree->names);
    table_clear(&tree->frames);
    table_clear(&tree->nodes);
}

uint32_t call_tree_cut(struct call_tree *tree, uint32_t stack, uint32_t depth)
{
    const struct node *leaf = call_tree_node(tree, stack);
    uint32_t frames = leaf->root_kind == ROOT_TRUNCATED ? leaf->depth - 1U : leaf->depth;
    if (stack == STACK_OVERFLOW || frames <= depth)
        return stack;

    /* Frames must be pushed from the outermost on, but a node leads only to its caller. So each round walks
     * from the leaf again, and keeps the outermost BATCH frames that are not pushed yet. */
    enum { BATCH = 1024 };
    uint32_t batch[BATCH];
    uint32_t cut = call_tree_push(tree, STACK_ROOT, &(struct profile_frame){TRUNCATED_FRAME, "", 0});
    for (uint32_t left = depth; left > 0 && cut != STACK_OVERFLOW;) {
        uint32_t at = stack;
        for (uint32_t i = 0; i < left; i++, at = call_tree_node(tree, at)->parent)
            batch[i % BATCH] = call_tree_node(tree, at)->frame;
        for (uint32_t i = 0; i < BATCH && left > 0 && cut != STACK_OVERFLOW; i++)
            cut = call_tree_push_id(tree, cut, batch[--left % BATCH]);
    }
    return cut;
}
