/* The summary's table of causes. */
#pragma once

#include "analysis/causes.h"
#include "output/text/text_out.h"

/* Fills the rest of the screen. There must be at least one cause. */
void summary_put_causes(struct text_out *out, const struct profile *profile, const struct causes *causes,
                        uint64_t busy_ticks);

/* A spike's cause, in the table's columns: a line that starts with share, and a line for the main owner of
 * its lock, if it has one. */
void summary_put_spike_cause(struct text_out *out, const struct profile *profile, const struct cause *cause,
                             const char *share);
