/* The summary's table of requests, and what it says of their slow tails and of single waits. */
#pragma once

#include "analysis/request/request_findings.h"
#include "output/text/text_out.h"

/* Puts the table, the tails and a blank line. Without a top it leaves out background pools, and so may put
 * nothing. */
void summary_put_latencies(struct text_out *out, const struct profile *profile,
                           const struct request_findings *findings);

/* "91% in Cache.refill:88", for one of the tail's causes. */
void line_add_tail_cause(struct text_line *line, const struct profile *profile, const struct tail *tail,
                         size_t cause);

/* The line below a cause about its single waits. Empty if there is nothing to say. */
struct text_line single_wait_text(const struct profile *profile, const struct single_waits *waits,
                                  const struct cause *cause);
