/* The line on stderr that shows how far a recording has come. Only a terminal gets it. */
#pragma once

#include <stdint.h>

/* Prints the line, or replaces it. Returns the monotonic time at which to call this again. */
int64_t progress_show(int64_t start_ns, int64_t duration_ns);

void progress_clear(void);
