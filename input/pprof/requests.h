/* Reads the kept requests and the counts of requests from our own field. False, with err set, on failure. */
#pragma once

#include "input/pprof/tables.h"

/* In encoded->steps, the numbers of labels and stacks must have been replaced by request_step.labels and by
 * the profile's stacks. *source is that of the previous request, and starts as 0. */
bool pprof_read_request(struct pprof_file *file, const Pprof__Request *encoded, uint32_t *source);

bool pprof_read_latency(struct pprof_file *file, const Pprof__Latency *encoded);
