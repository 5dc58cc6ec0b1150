/* Measures stalls of the whole machine, such as a virtual machine has when its host is busy. */
#pragma once

#include <stdint.h>

/* Sleeps for length_ns, with a probe thread on each core. Returns the worst core's sum of delays of 20 ms or
 * more. */
int64_t stalled_ns_during(int64_t length_ns);
