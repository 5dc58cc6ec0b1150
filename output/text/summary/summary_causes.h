/* The summary's table of causes. */
#pragma once

#include "analysis/request/single_waits.h"
#include "output/text/cause_where.h"
#include "output/text/text_out.h"

/* Fills the rest of the screen. There must be at least one cause. */
void summary_put_causes(struct text_out *out, const struct profile *profile, const struct causes *causes,
                        const struct single_waits *waits, uint64_t busy_ticks);

/* A spike's cause, in the table's columns: a line that starts with share, and up to two lines of details. */
void summary_put_spike_cause(struct text_out *out, const struct profile *profile, const struct cause *cause,
                             const char *share);
