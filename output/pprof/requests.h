/* Writes the kept requests and waits, and the counts of requests, into our own field. */
#pragma once

#include "output/pprof/hops.h"

/* Marks the stacks that pprof_put_requests will name. */
void pprof_mark_request_stacks(const struct profile *profile, struct stack_numbering *stacks);

/* label_sets is as for pprof_put_label_set. False, with errno set, on failure. */
bool pprof_put_requests(struct hop_writer *hops, struct intern_table *label_sets);
