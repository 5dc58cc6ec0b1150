/* What the frames of a stack say about the thread in it. One thread at a time may use it. */
#pragma once

#include "base/call_context.h"
#include "base/idle_limits.h"
#include "profile/stack/frame_rules.h"
#include "profile/stack/stack_remap.h"

/* A cache of the flags (enum stack_flag) of each stack in one call tree. */
struct stack_flags;

/* The user's --idle rules, which add to frame_rules. All zero if there are none. */
struct idle_test {
    void *context;
    bool (*may_end_in)(void *context, const char *function);
    /* A bit for each rule that ends in the first of these frames. Each frame is called by the next. */
    uint64_t (*match)(void *context, const char *const *functions, const uint32_t *lines, size_t count);
    bool no_inference; /* only rules make a stack idle */
};

/* The tree must outlive the result, and may grow meanwhile. NULL if memory is short. */
struct stack_flags *stack_flags_new(const struct call_tree *tree, const struct idle_test *test);
void stack_flags_free(struct stack_flags *flags); /* accepts NULL */

/* Call it when the tree's contents have been replaced by the copies in remap. Their verdicts are kept. */
void stack_flags_follow_remap(struct stack_flags *flags, const struct stack_remap *remap);

/* The stack's flags. Each frame is matched only once, so repeated calls take constant time. 0, after
 * oom_note, if memory is short. */
unsigned stack_flags_of(struct stack_flags *flags, uint32_t stack);

/* Gives the contexts of a stack's calls: contexts[i] is that of the frame at depth i + 1. It may leave any of
 * them zero. False if it cannot give them now, but could later. */
struct context_source {
    void *context;
    bool (*fill)(void *context, struct call_context *contexts, size_t count);
};

/* Decides a stack that has STACK_FLAG_UNDECIDED, unless the source fails. With NULL, it goes by names alone.
 */
void stack_flags_decide(struct stack_flags *flags, uint32_t stack, const struct context_source *source);

#define UNMATCHED_RULE_FORMAT "the idle rule '%.160s' matched no stack"

/* A bit for each of the user's rules that has matched a stack. */
uint64_t stack_flags_matched_rules(const struct stack_flags *flags);
