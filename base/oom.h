/* Counts the allocations that failed where the work goes on without them and nobody can be told, so that a
 * profile can say that something may be missing. For any thread. */
#pragma once

#include <stdint.h>

void oom_note(void);

/* Returns block, which is the result of an allocation, and notes a shortage if it is NULL. */
void *oom_check(void *block);

/* In this process, so far. */
uint64_t oom_count(void);
