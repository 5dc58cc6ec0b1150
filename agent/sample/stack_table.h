/* Gives each walked stack its id in a profile's call tree. One thread at a time may use it. */
#pragma once

#include "jvmti/jvm.h"
#include "profile/stack_flags.h"
#include "profile/stack_remap.h"

struct stack_table;

/* Why a stretch of time has no stack, beside the reasons in enum jvm_walk_result. */
enum gap {
    GAP_NO_ANSWER,   /* a signal could not be sent, or was not handled */
    GAP_NO_SNAPSHOT, /* the fallback had yet to take the thread's first stack */
    GAP_CHANGED,     /* the thread ended or was renamed between a tick and the look at it */
};

/* profile must outlive the table. NULL, with err set, if memory is short. */
struct stack_table *stack_table_new(struct profile *profile, uint32_t depth, const struct idle_test *idle,
                                    struct error *err);
void stack_table_free(struct stack_table *table); /* accepts NULL */

/* Gives both the room that a walk needs. Whatever the outcome, the caller frees stack->frames and
 * proof->words. */
bool stack_table_new_buffers(const struct stack_table *table, struct jvm_stack *stack,
                             struct jvm_fingerprint *fingerprint);

struct stack_ids {
    uint32_t whole;
    uint32_t base; /* given by the caller for a stack that is on_prefix */
};

/* The id for the result of a walk other than JVM_RUNNING, JVM_MOVED and JVM_CARRYING: its frames, or a
 * bracketed frame that says why there are none. Returns JVM_STACK in the first case, and the reason in the
 * second. */
enum jvm_walk_result stack_table_id(struct stack_table *table, enum jvm_walk_result outcome,
                                    const struct jvm_stack *stack, struct stack_ids *ids);

uint32_t stack_table_gap(const struct stack_table *table, enum gap gap);

unsigned stack_table_traits(const struct stack_table *table, uint32_t id);

/* Forgets which walks led where, as for some that was STACK_OVERFLOW. */
void stack_table_forget(struct stack_table *table);

/* From the table's call tree to a new one, which so has no stack that is not in use. */
struct stack_compaction {
    struct stack_remap remap;
    uint32_t serial; /* above 0 */
};

static inline void stack_move_id(struct stack_compaction *move, uint32_t *id)
{
    *id = stack_remap_id(&move->remap, *id);
}

/* Between these two, every id that is kept must be moved. False if memory is short, and then nothing has
 * begun. */
bool stack_table_begin_move(struct stack_table *table, struct stack_compaction *move);
void stack_table_end_move(struct stack_table *table, struct stack_compaction *move);

/* By how much the resident memory of its cache of walks may yet grow. */
size_t stack_table_growth_bytes(const struct stack_table *table);
