/* Measures stalls of the whole machine, such as a virtual machine has when its host is busy. */
#pragma once

#include "base/clock.h"

/* A shorter delay is not counted as a stall. */
#define LEAST_STALL_NS (20 * NS_PER_MS)

struct stall_probe;

/* Starts a probe thread on each core. */
struct stall_probe *stall_probe_start(void);

/* Frees the probe. Returns the percentage of its time for which the worst core stalled. */
double stall_probe_stop(struct stall_probe *probe);
