/* Stops the calling thread's clocks, and runs the tickers' passes on it, so that a recording takes the same
 * steps each time. The linker sends the calls that this takes here (see build.mk). */
#pragma once

#include <stdint.h>

void still_time_begin(void);
void still_time_end(void);

/* Moves the clocks on, and has each ticker make a pass. */
void still_time_pass(int64_t time_ns);
