/* What the frames of a stack say about the thread in it. One thread at a time may use it. */
#pragma once

#include "profile/call_tree.h"
#include "profile/frame_rules.h"

/* A cache of the flags (enum stack_flag) of each stack in one call tree. */
struct stack_flags;

/* The user's --idle rules, which add to frame_rules. */
struct idle_test {
    void *context;
    bool (*means_idle)(void *context, const char *function); /* may be NULL */
};

/* The tree must outlive the result, and may grow meanwhile. NULL if memory is short. */
struct stack_flags *stack_flags_new(const struct call_tree *tree, const struct idle_test *test);
void stack_flags_free(struct stack_flags *flags); /* accepts NULL */

/* Call it when the tree's contents have been replaced. */
void stack_flags_forget_stacks(struct stack_flags *flags);

/* The stack's flags. Each frame is matched only once, so repeated calls take constant time. 0, after
 * oom_note, if memory is short. */
unsigned stack_flags_of(struct stack_flags *flags, uint32_t stack);
