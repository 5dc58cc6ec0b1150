/* HotSpot's performance counters, which jstat shows. They are found in the JVM's own memory, so they need no
 * hsperfdata file. HotSpot never unmaps that memory, so a counter can be read directly and at any time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The value of the counter with this name, as in "sun.rt.safepoints". NULL if there is none, as with
 * -XX:-UsePerfData. Call vm_structs_open first. */
const volatile int64_t *perf_data_number(const char *name);

/* Likewise for a text, which the JVM ends with a NUL. */
const char *perf_data_text(const char *name);
