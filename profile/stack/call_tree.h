/* A set of stacks, stored as a tree in which stacks share their common callers. A stack is the id of its leaf
 * node, and stays valid until the tree is cleared. One thread at a time may use a tree. */
#pragma once

#include "base/memory/string_table.h"

enum {
    STACK_ROOT = 0,     /* the empty stack, which is the root of the tree */
    STACK_OVERFLOW = 1, /* "[overflow]": replaces any stack that did not fit */
};

/* A frame as callers give it. The tree copies the strings. */
struct profile_frame {
    const char *function; /* "java.lang.Thread.run", or a bracketed word such as "[truncated]" */
    const char *file;     /* "" if there is none */
    int32_t line;         /* 0 if there is none */
};

/* A frame as the tree stores it. */
struct frame {
    uint32_t function; /* in call_tree.names */
    uint32_t file;     /* likewise */
    uint32_t line;
    uint32_t bci; /* tells apart the calls on one line; 0 in all trees but the agent's stack table */
};

/* What the outermost frame of a stack is: an ordinary one, "[truncated]", or one such as "[unknown: ...]". */
enum root_kind { ROOT_PLAIN, ROOT_TRUNCATED, ROOT_UNKNOWN };

/* A stack. Its parent's id is lower than its own. */
struct node {
    uint32_t parent;
    uint32_t frame;
    uint32_t depth : 30;
    uint32_t root_kind : 2;
};

struct call_tree {
    struct string_table names;
    struct intern_table frames; /* struct frame */
    struct intern_table nodes;  /* struct node, by parent and frame */
    uint32_t max_depth;
    struct mem_budget budget; /* the tree's owner may change it at any time */
};

/* A tree without any node, not even STACK_ROOT. It can only be cleared, or be given the tables of another. */
struct call_tree call_tree_empty(void);

/* Makes a tree that holds STACK_ROOT and STACK_OVERFLOW. False if those do not fit or memory is short. Either
 * way, the tree must be cleared. */
bool call_tree_init(struct call_tree *tree, struct mem_budget budget);

/* Frees the tables. It does not subtract their size from the budget's count. */
void call_tree_clear(struct call_tree *tree);

/* The frame's id. NO_ID if the frame is new and does not fit. */
uint32_t call_tree_intern_frame(struct call_tree *tree, const struct profile_frame *frame);

/* As call_tree_intern_frame, for the call at one bytecode index. */
uint32_t call_tree_intern_call(struct call_tree *tree, const struct profile_frame *frame, uint32_t bci);

/* The stack made of caller with frame on top. STACK_OVERFLOW if that stack is new and does not fit, or if
 * caller is STACK_OVERFLOW. */
uint32_t call_tree_push(struct call_tree *tree, uint32_t caller, const struct profile_frame *frame);

/* As call_tree_push, for a result of call_tree_intern_frame and a caller other than STACK_OVERFLOW. */
uint32_t call_tree_push_id(struct call_tree *tree, uint32_t caller, uint32_t frame);

/* Returns stack itself if it has at most depth frames, and otherwise its top depth frames on a root frame
 * "[truncated]". A "[truncated]" that is already the root does not count as a frame. May return
 * STACK_OVERFLOW. */
uint32_t call_tree_cut(struct call_tree *tree, uint32_t stack, uint32_t depth);

static inline struct node *call_tree_node(const struct call_tree *tree, uint32_t stack)
{
    return table_row(&tree->nodes, stack);
}

static inline const struct frame *call_tree_frame(const struct call_tree *tree, uint32_t frame)
{
    return table_row(&tree->frames, frame);
}

/* The function of the stack's leaf. stack must not be STACK_ROOT. */
static inline const char *call_tree_function(const struct call_tree *tree, uint32_t stack)
{
    return strings_text(&tree->names, call_tree_frame(tree, call_tree_node(tree, stack)->frame)->function);
}

/* Whether ticks in this stack count as a profile's unknown_ticks. */
static inline bool call_tree_is_unknown(const struct call_tree *tree, uint32_t stack)
{
    return call_tree_node(tree, stack)->root_kind == ROOT_UNKNOWN;
}
