/* Interns the stacks that walks return. It names their frames and gives each stack an id in a call tree of
 * its own, which all recordings of an engine share. The sampler lock protects it. */
#pragma once

#include "agent/sample/compaction.h"
#include "jvmti/jvm.h"
#include "profile/stack/stack_flags.h"

struct stack_table;

/* Why some ticks have no stack, apart from the reasons in enum jvm_walk_result. */
enum no_stack_reason {
    NO_STACK_SIGNAL_UNANSWERED, /* the signal could not be sent, or was not handled */
    NO_STACK_FALLBACK_SLOW,     /* the fallback had not taken the thread's first stack yet */
    NO_STACK_THREAD_CHANGED,    /* the thread ended or was renamed between the tick and the sample */
};

/* Stacks are cut to `depth` frames. One that would take the tree near limit_bytes becomes STACK_OVERFLOW.
 * NULL, with err set, if memory is short. */
struct stack_table *stack_table_new(size_t limit_bytes, uint32_t depth, const struct idle_test *idle,
                                    struct error *err);
void stack_table_free(struct stack_table *table); /* accepts NULL */

/* Allocates the buffers that a walk needs. False if memory is short. Either way, the caller frees
 * stack->frames and fingerprint->words. */
bool stack_table_new_buffers(const struct stack_table *table, struct jvm_stack *stack,
                             struct jvm_fingerprint *fingerprint);

struct stack_ids {
    uint32_t whole;
    uint32_t prefix; /* of the stack's prefix; the caller supplies it if the stack is on_prefix */
};

/* Interns the result of a walk, which must not be JVM_RUNNING, JVM_MOVED or JVM_CARRYING. Returns JVM_STACK
 * if ids->whole is the walked stack. Otherwise it returns why there is none, and ids->whole is a single frame
 * that says so, such as "[unknown: during GC]". */
enum jvm_walk_result stack_table_intern(struct stack_table *table, enum jvm_walk_result outcome,
                                        const struct jvm_stack *stack, struct stack_ids *ids);

/* The stack whose single frame gives this reason. */
uint32_t stack_table_placeholder(const struct stack_table *table, enum no_stack_reason reason);

/* A set of enum stack_flag. It has STACK_FLAG_UNDECIDED if every walk of the stack has stopped at a prefix.
 */
unsigned stack_table_flags(const struct stack_table *table, uint32_t id);

/* As stack_flags_matched_rules. */
uint64_t stack_table_matched_rules(const struct stack_table *table);

/* The pointer stays the same across compactions. */
struct call_tree *stack_table_tree(struct stack_table *table);

/* The size of the tree, and its limit. */
size_t stack_table_bytes(const struct stack_table *table);
size_t stack_table_limit(const struct stack_table *table);
void stack_table_raise_limit(struct stack_table *table, size_t limit_bytes); /* never lowers it */

/* Empties the cache from walked frames to ids, which also remembers the stacks that did not fit. */
void stack_table_clear_cache(struct stack_table *table);

/* By how much the resident memory of that cache may still grow. */
size_t stack_table_growth_bytes(const struct stack_table *table);

/* Sets compaction->stacks. Every stack id that is kept must be remapped before the second call. The first
 * returns false if memory is short, and then nothing has changed. */
bool stack_table_begin_compaction(struct stack_table *table, struct compaction *compaction);
void stack_table_end_compaction(struct stack_table *table, struct compaction *compaction);
