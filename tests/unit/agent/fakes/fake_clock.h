/* Stops the calling thread's clocks, and runs the tasks of the timer threads on that thread instead, so that
 * a recording takes the same steps each time. The linker's --wrap sends the calls here; see
 * tests/unit/build.mk. */
#pragma once

#include <stdint.h>

void fake_clock_begin(void);
void fake_clock_end(void);

/* Moves the clocks on, and runs each timer's task once. */
void fake_clock_advance(int64_t time_ns);
