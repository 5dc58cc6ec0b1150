/* The summary's table of causes. */
#pragma once

#include "analysis/cause/causes.h"
#include "output/text/text_out.h"

/* The WHERE column. For a cause that is spread over a method, that is "Parser.parse:12" if one line has
 * nearly all of the time, "Parser.parse (40% at line 12)" if one line has much of it, and otherwise
 * "Parser.parse". */
struct text_line cause_where_text(const struct profile *profile, const struct cause *cause);

/* Fills the rest of the screen. There must be at least one cause. */
void summary_put_causes(struct text_out *out, const struct profile *profile, const struct causes *causes,
                        uint64_t busy_ticks);

/* A spike's cause, in the table's columns: a line that starts with share, and up to two lines of details. */
void summary_put_spike_cause(struct text_out *out, const struct profile *profile, const struct cause *cause,
                             const char *share);
