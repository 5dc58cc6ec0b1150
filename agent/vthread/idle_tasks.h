/* Remembers which tasks of virtual threads have idle time, as a loop that serves one connection does. A task
 * is told by the outermost function of its stack that is not the JDK's. Two tasks may be mistaken for one. */
#pragma once

#include "profile/stack/call_tree.h"

enum { TASK_KEYS = 16384, NO_TASK_KEY = 0 };

/* Starts zeroed. */
struct idle_tasks {
    uint8_t bits[TASK_KEYS / 8];
};

/* NO_TASK_KEY if all of the stack's functions are the JDK's. A key outlasts compactions. */
uint32_t task_key_of(const struct call_tree *tree, uint32_t stack);

void idle_tasks_add(struct idle_tasks *tasks, uint32_t key);
bool idle_tasks_have(const struct idle_tasks *tasks, uint32_t key); /* false for NO_TASK_KEY */
