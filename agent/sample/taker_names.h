/* Names the method in which a lock's owner took the lock. The sampler lock protects it. */
#pragma once

#include "agent/sample/label_texts.h"
#include "agent/sample/stack_table.h"

enum { MAX_TAKER_FRAMES = 4096 };

struct taker_names {
    struct stack_table *stacks;
    struct label_texts *texts;
    /* Reading bytecode is expensive, so the result is kept for each frame. It is emptied when it is full. */
    struct intern_table frames;
};

/* stacks and texts must outlive the result. */
struct taker_names taker_names_empty(struct stack_table *stacks, struct label_texts *texts);

/* Frees the cache. Also call it when texts get new ids. */
void taker_names_clear(struct taker_names *takers);

/* The method's name as a label's text, or NO_TEXT. stack is the owner's walk.
 *
 * For a monitor the walk has found the method. The JVM does not know who took a lock of java.util.concurrent,
 * so for that we give the only method outside the JDK that has called lock() and not yet unlock(). */
uint32_t taker_names_find(struct taker_names *takers, const struct jvm_stack *stack);
