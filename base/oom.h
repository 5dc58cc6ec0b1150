/* Counts the failed allocations after which the work goes on with something left out. A recording during
 * which the count rises says so in a note. A failure that ends a recording is not counted: see
 * engine_has_failed. Any thread may call these. */
#pragma once

#include <stdint.h>

void oom_note(void);

/* Returns block, which is the result of an allocation, and calls oom_note if it is NULL. */
void *oom_check(void *block);

/* In this process, so far. */
uint64_t oom_count(void);
