/* Finds the subtasks of a StructuredTaskScope. A thread has a stack of its open scopes, and each has a
 * ThreadFlock with the set of the threads that have not finished. */
#pragma once

#include <stdint.h>

#define TASK_SCOPE "jdk/internal/misc/ThreadFlock$ThreadContainerImpl"

/* The TASK_SCOPE that a Thread has opened last, or 0. */
uintptr_t innermost_scope(uintptr_t thread);

/* The set of its unfinished subtasks' Threads. */
uintptr_t scope_subtasks(uintptr_t scope);

/* One of those Threads, or 0. random is a seed. */
uintptr_t random_subtask_thread(uintptr_t scope, uint64_t random);
