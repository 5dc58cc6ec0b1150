/* Names the method in which a lock's owner took the lock. The sampler lock protects it. */
#pragma once

#include "agent/sample/label_texts.h"
#include "agent/sample/stack_table.h"

enum { TAKER_CACHE_SLOTS = 256 };

/* Initialise it with only stacks and texts set, which must outlive it. */
struct taker_names {
    struct stack_table *stacks;
    struct label_texts *texts;
    /* Reading bytecode is expensive, so the result is kept for each stack. */
    struct taker_cache_slot {
        uint32_t stack; /* STACK_ROOT in an empty slot */
        uint32_t name;
    } cache[TAKER_CACHE_SLOTS];
};

/* The method's name as a label's text, or NO_TEXT. stack is the owner's walk, and id its id in the table.
 *
 * For a monitor the walk has found the method. The JVM does not know who took a lock of java.util.concurrent,
 * so for that we give the only method outside the JDK that has called lock() and not yet unlock(). */
uint32_t taker_names_find(struct taker_names *takers, const struct jvm_stack *stack, uint32_t id);

/* Call it when stacks or texts get new ids. */
void taker_names_forget(struct taker_names *takers);
